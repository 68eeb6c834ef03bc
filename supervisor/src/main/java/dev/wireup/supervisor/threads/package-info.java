/** A job's main thread, its other threads, and what it gives back at its end. */
@NullMarked
package dev.wireup.supervisor.threads;

import org.jspecify.annotations.NullMarked;
