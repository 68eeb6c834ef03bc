package dev.wireup.tree.link;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.HexFormat;

/** Unguessable bytes from the kernel. {@code SecureRandom} reads the same file, but takes a tenth of a launch. */
public final class Entropy {
    private Entropy() {}

    public static byte[] bytes(int count) throws IOException {
        try (var source = new FileInputStream("/dev/urandom")) {
            byte[] bytes = new byte[count];
            source.readNBytes(bytes, 0, count);
            return bytes;
        }
    }

    public static String hex(int byteCount) throws IOException {
        return HexFormat.of().formatHex(bytes(byteCount));
    }
}
