/**
 * Descriptors as Linux has them, which the JDK hides. Paths are
 * {@linkplain dev.wireup.protocol.ByteStrings byte strings}. Internal.
 */
@NullMarked
package dev.wireup.node.posix;

import org.jspecify.annotations.NullMarked;
