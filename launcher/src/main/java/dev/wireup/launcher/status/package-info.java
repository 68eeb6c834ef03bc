/** The commands that look into a running job, such as {@code wireup status} and {@code wireup why}. */
@NullMarked
package dev.wireup.launcher.status;

import org.jspecify.annotations.NullMarked;
