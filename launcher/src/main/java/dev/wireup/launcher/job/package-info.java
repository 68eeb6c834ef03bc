/** Runs one job on this machine. The main thread owns it; other threads post to its mailbox. */
@NullMarked
package dev.wireup.launcher.job;

import org.jspecify.annotations.NullMarked;
