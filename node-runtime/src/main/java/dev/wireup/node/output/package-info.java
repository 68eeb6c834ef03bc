/**
 * Forwards the ranks' stdout and stderr. Each rank writes to a {@code Source}; a {@code Pump} thread moves the bytes to
 * a {@code Sink} and blocks when that does, so a slow reader slows the ranks and nothing piles up.
 */
@NullMarked
package dev.wireup.node.output;

import org.jspecify.annotations.NullMarked;
