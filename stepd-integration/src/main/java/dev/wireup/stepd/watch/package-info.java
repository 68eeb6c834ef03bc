/** Looks at running steps from their root: who waits for whom, stacks, and a record of each rank. */
@NullMarked
package dev.wireup.stepd.watch;

import org.jspecify.annotations.NullMarked;
