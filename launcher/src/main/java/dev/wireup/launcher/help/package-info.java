/** Turns the tables of commands and options into the help, manual pages, Markdown and the shells' completion. */
@NullMarked
package dev.wireup.launcher.help;

import org.jspecify.annotations.NullMarked;
