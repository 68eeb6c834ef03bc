/** What PMIx needs of a whole job: everything that spans nodes, but for a fence within one step. */
@NullMarked
package dev.wireup.pmix.root;

import org.jspecify.annotations.NullMarked;
