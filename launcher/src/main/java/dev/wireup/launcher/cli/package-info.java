/**
 * Turns a command line into a {@code Command}. This package holds the grammar, and those below it give the options
 * their meaning. What the user typed stays a {@linkplain dev.wireup.protocol.ByteStrings byte string} throughout.
 */
@NullMarked
package dev.wireup.launcher.cli;

import org.jspecify.annotations.NullMarked;
