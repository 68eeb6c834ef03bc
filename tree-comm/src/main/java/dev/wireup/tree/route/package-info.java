/** What the root and the members both do: watch a link, number envelopes, and pass frames down. No I/O. */
@NullMarked
package dev.wireup.tree.route;

import org.jspecify.annotations.NullMarked;
