/** The options that decide a job's hosts, what starts their daemons, and each rank's host and CPUs. */
@NullMarked
package dev.wireup.launcher.cli.placement;

import org.jspecify.annotations.NullMarked;
