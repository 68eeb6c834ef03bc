/** Which CPUs each of a machine's ranks runs on. */
@NullMarked
package dev.wireup.supervisor.binding;

import org.jspecify.annotations.NullMarked;
