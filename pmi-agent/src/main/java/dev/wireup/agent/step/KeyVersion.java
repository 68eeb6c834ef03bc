package dev.wireup.agent.step;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** Names one put of a key. */
public record KeyVersion(String key, int version, int writer) {
    public static KeyVersion read(PayloadReader in) {
        return new KeyVersion(new String(in.bytes(), ISO_8859_1), in.number(), in.number());
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        return out.bytes(key.getBytes(ISO_8859_1)).number(version).number(writer);
    }
}
