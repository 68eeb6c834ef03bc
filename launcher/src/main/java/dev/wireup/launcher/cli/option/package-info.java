/** The tables of commands, options and parameters, and what every reader of an option is given. */
@NullMarked
package dev.wireup.launcher.cli.option;

import org.jspecify.annotations.NullMarked;
