/**
 * PMI-1 and PMI-2 as values: bytes in, requests out; replies in, bytes out. No socket, thread or clock. Internal.
 *
 * <p>Every {@code String} that comes off the wire is a {@linkplain dev.wireup.protocol.ByteStrings byte string}.
 */
@NullMarked
package dev.wireup.protocol;

import org.jspecify.annotations.NullMarked;
