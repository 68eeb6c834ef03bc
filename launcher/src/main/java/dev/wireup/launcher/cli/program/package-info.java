/** The options that describe one program and its environment. */
@NullMarked
package dev.wireup.launcher.cli.program;

import org.jspecify.annotations.NullMarked;
