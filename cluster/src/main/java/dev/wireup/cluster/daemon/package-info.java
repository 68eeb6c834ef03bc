/** A node's step daemon: a member of the launcher's tree that starts the node's ranks. */
@NullMarked
package dev.wireup.cluster.daemon;

import org.jspecify.annotations.NullMarked;
