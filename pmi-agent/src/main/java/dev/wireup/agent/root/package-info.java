/** The root's logic: who has joined, the open collectives, names, and the first cause of a failure. No I/O. */
@NullMarked
package dev.wireup.agent.root;

import org.jspecify.annotations.NullMarked;
