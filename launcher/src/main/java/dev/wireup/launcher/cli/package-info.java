/**
 * Turns a command line into a {@code JobSpec}. What the user typed stays a
 * {@linkplain dev.wireup.protocol.ByteStrings byte string} throughout.
 */
@NullMarked
package dev.wireup.launcher.cli;

import org.jspecify.annotations.NullMarked;
