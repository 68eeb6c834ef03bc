/** The nameserver as a command, and a job's way to it. */
@NullMarked
package dev.wireup.launcher.names;

import org.jspecify.annotations.NullMarked;
