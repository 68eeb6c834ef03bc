/** Whether a node's ranks are offered PMI, PMIx or both. */
@NullMarked
package dev.wireup.supervisor.protocol;

import org.jspecify.annotations.NullMarked;
