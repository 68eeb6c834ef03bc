/** The agent thread: one selector, and sockets that never block it. Internal. */
@NullMarked
package dev.wireup.tree.io;

import org.jspecify.annotations.NullMarked;
