/** {@code wireup} and {@code mpiexec}. The commands are the interface; no class here is. */
@NullMarked
package dev.wireup.launcher;

import org.jspecify.annotations.NullMarked;
