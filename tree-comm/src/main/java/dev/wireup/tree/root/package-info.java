/** The top of the tree: who is in it and where, and the end of every gather. No I/O. */
@NullMarked
package dev.wireup.tree.root;

import org.jspecify.annotations.NullMarked;
