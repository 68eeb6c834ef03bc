/** A job as it was asked for, whatever options or variables said so. */
@NullMarked
package dev.wireup.supervisor.spec;

import org.jspecify.annotations.NullMarked;
