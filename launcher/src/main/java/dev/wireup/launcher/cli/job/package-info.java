/** The options that hold for a whole job. {@code JobOptions} joins them with the others in a {@code JobSpec}. */
@NullMarked
package dev.wireup.launcher.cli.job;

import org.jspecify.annotations.NullMarked;
