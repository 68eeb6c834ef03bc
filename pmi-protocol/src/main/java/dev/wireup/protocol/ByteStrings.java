package dev.wireup.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/**
 * A byte string is a {@code String} with one char per byte. Keys, values, arguments and paths travel that way, because
 * they need not be text in any encoding.
 */
public final class ByteStrings {
    private static final int SHOWN_CHARS = 300;

    private ByteStrings() {}

    /** The byte string as one short line for a person: control characters are spelled out, so none can act. */
    public static String readable(String bytes) {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8);
        var shown = new StringBuilder();
        for (int i = 0; i < text.length() && i < SHOWN_CHARS; i++) {
            char each = text.charAt(i);
            if (Character.isISOControl(each)) {
                shown.append("\\x").append(HexFormat.of().toHexDigits((byte) each));
            } else {
                shown.append(each);
            }
        }
        return text.length() > SHOWN_CHARS ? shown + "..." : shown.toString();
    }
}
