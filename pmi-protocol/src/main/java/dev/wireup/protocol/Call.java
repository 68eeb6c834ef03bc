package dev.wireup.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;

/**
 * A request, with what its reply must echo.
 *
 * @param version the framing it came in, 1 or 2
 * @param command its name on the wire
 * @param thread PMI-2's {@code thrid}
 */
public record Call(
        Request request,
        int version,
        String command,
        @Nullable String thread) {
    /** The reply as it goes on the wire. */
    public byte[] encode(Reply reply) {
        String text = version == 1 ? Pmi1Codec.format(command, reply) : Pmi2Codec.format(command, thread, reply);
        return text.getBytes(ISO_8859_1);
    }

    /** Whether the client can tell this reply from others, so that later requests may be answered before it. */
    public boolean mayBeOvertaken() {
        return thread != null || (request instanceof Request.Fence fence && fence.group() != null);
    }
}
