/**
 * What a tree is made of: its shape, its frames, and what it asks of links, a network and timers. This package and
 * {@code route}, {@code root} and {@code member} know nothing of PMI and do no I/O. Internal.
 */
@NullMarked
package dev.wireup.tree;

import org.jspecify.annotations.NullMarked;
