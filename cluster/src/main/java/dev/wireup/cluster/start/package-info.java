/** Bringing a daemon up on a host: the command, the process that runs it, and what the daemon is told. */
@NullMarked
package dev.wireup.cluster.start;

import org.jspecify.annotations.NullMarked;
