/** The supervisor, which watches a job whoever starts its tasks, and the ports through which it does. */
@NullMarked
package dev.wireup.supervisor.job;

import org.jspecify.annotations.NullMarked;
