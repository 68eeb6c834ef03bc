/** Where a job's daemons come from, and bringing them into its tree. */
@NullMarked
package dev.wireup.cluster.bootstrap;

import org.jspecify.annotations.NullMarked;
