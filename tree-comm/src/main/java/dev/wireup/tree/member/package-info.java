/** One node's place in the tree: finding its parent, relaying for its children, and its share of gathers. No I/O. */
@NullMarked
package dev.wireup.tree.member;

import org.jspecify.annotations.NullMarked;
