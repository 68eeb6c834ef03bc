/** The launcher's side of a job on many nodes: starting the daemons, commanding them and seeing them off. */
@NullMarked
package dev.wireup.cluster.tasks;

import org.jspecify.annotations.NullMarked;
