/** The links between nodes: direct within one agent thread, and authenticated TCP otherwise. Internal. */
@NullMarked
package dev.wireup.tree.link;

import org.jspecify.annotations.NullMarked;
