/** Finds out where a node's ranks are in their code, from {@code /proc} and with the tools that the node has. */
@NullMarked
package dev.wireup.stepd.stacks;

import org.jspecify.annotations.NullMarked;
