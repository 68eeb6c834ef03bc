/**
 * Starts, signals and reaps ranks, for a daemon that owns its process: it reaps every child, and takes every
 * descendant for the job's. The hooks never use it. Internal.
 */
@NullMarked
package dev.wireup.node.process;

import org.jspecify.annotations.NullMarked;
