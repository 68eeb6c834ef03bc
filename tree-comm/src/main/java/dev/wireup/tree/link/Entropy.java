package dev.wireup.tree.link;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Unguessable bytes, for secrets, nonces and names. */
public final class Entropy {
    private static final SecureRandom SOURCE = new SecureRandom();

    private Entropy() {}

    public static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        SOURCE.nextBytes(bytes);
        return bytes;
    }

    public static String hex(int byteCount) {
        return HexFormat.of().formatHex(bytes(byteCount));
    }
}
