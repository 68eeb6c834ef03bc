/** The root's logic: who has joined, the published names, and the first cause of a failure. No I/O. Internal. */
@NullMarked
package dev.wireup.agent.root;

import org.jspecify.annotations.NullMarked;
