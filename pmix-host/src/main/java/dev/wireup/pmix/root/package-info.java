/** What PMIx needs of a whole job: everything that spans nodes, but for collectives. */
@NullMarked
package dev.wireup.pmix.root;

import org.jspecify.annotations.NullMarked;
