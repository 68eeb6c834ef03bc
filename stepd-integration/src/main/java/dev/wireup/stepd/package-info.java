/**
 * The hooks through which a step daemon or scheduler wires up an MPI job. Start at {@link dev.wireup.stepd.MpiPlugin}.
 *
 * <p>This package is the plugin's whole public API. The hooks never exit, print, handle signals or touch processes:
 * the embedder starts the tasks, reaps them, and ends them when it is told that the step has failed.
 */
@NullMarked
package dev.wireup.stepd;

import org.jspecify.annotations.NullMarked;
