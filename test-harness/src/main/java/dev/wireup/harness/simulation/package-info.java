/** A network and a clock that exist only in memory, for the production cores to run on. */
@NullMarked
package dev.wireup.harness.simulation;

import org.jspecify.annotations.NullMarked;
