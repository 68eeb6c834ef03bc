package dev.wireup.tree.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.MalformedFrame;
import java.nio.ByteBuffer;

/** Whatever a stranger says to either end of a link, it is refused in our own words. */
public final class HandshakeFuzzer {
    private static final byte[] SECRET = {1, 2, 3};

    private HandshakeFuzzer() {}

    /** The first byte chooses the end, and the size of the pieces in which it hears the rest. */
    public static void fuzzerTestOneInput(byte[] input) {
        int choice = input.length == 0 ? 0 : Byte.toUnsignedInt(input[0]);
        Handshake end =
                choice % 2 == 0 ? Handshake.ofDialler(SECRET, "") : Handshake.ofListener(SECRET, "", Encryption.AUTO);
        try {
            for (int at = 1; at < input.length; at += 1 + choice / 2) {
                ByteBuffer piece = ByteBuffer.wrap(input, at, Math.min(1 + choice / 2, input.length - at));
                assertThat(end.advance(piece, said -> {})).isFalse();
            }
        } catch (MalformedFrame refused) {
            return;
        }
    }
}
