/**
 * The tree's logic: a root, its members, messages between them and gathers. It knows nothing of PMI and does no I/O.
 * Every member is a child of the root. Internal.
 */
@NullMarked
package dev.wireup.tree;

import org.jspecify.annotations.NullMarked;
