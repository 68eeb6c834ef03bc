/** {@code wireup doctor}. */
@NullMarked
package dev.wireup.launcher.doctor;

import org.jspecify.annotations.NullMarked;
