/** What every reader of the user's words and files shares: values, lines and errors. */
@NullMarked
package dev.wireup.supervisor.input;

import org.jspecify.annotations.NullMarked;
