/** What Wireup knows of the batch systems that a job may run in. */
@NullMarked
package dev.wireup.supervisor.batch;

import org.jspecify.annotations.NullMarked;
