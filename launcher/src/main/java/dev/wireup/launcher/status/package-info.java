/** The commands that ask running jobs about themselves. */
@NullMarked
package dev.wireup.launcher.status;

import org.jspecify.annotations.NullMarked;
