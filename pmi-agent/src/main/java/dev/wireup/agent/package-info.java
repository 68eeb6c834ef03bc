/** The two agents that the hooks start: a {@code RootAgent} for a step, and a {@code NodeAgent} per node. Internal. */
@NullMarked
package dev.wireup.agent;

import org.jspecify.annotations.NullMarked;
