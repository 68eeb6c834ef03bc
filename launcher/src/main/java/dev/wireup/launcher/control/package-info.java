/** What the main thread of the launcher and that of a daemon both have: a mailbox, children and an ending. */
@NullMarked
package dev.wireup.launcher.control;

import org.jspecify.annotations.NullMarked;
