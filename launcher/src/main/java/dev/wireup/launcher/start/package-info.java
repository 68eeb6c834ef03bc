/** Bringing a daemon up on a host: the command, the process that runs it, and what the daemon is told. */
@NullMarked
package dev.wireup.launcher.start;

import org.jspecify.annotations.NullMarked;
