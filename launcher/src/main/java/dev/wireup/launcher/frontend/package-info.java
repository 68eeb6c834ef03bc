/** The JVM's side of the native front end: what the user's shell gave it, its signals, and the exit status. */
@NullMarked
package dev.wireup.launcher.frontend;

import org.jspecify.annotations.NullMarked;
