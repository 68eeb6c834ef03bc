/** A node's side of PMIx: between libpmix's server, the node's steps and the root. */
@NullMarked
package dev.wireup.pmix.node;

import org.jspecify.annotations.NullMarked;
