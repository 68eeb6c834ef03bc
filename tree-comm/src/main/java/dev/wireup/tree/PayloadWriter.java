package dev.wireup.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Builds a payload that {@link PayloadReader} takes apart in the same order. */
public final class PayloadWriter {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    public PayloadWriter number(int value) {
        bytes.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
        return this;
    }

    public PayloadWriter flag(boolean value) {
        return number(value ? 1 : 0);
    }

    public PayloadWriter choice(Enum<?> value) {
        return text(value.name());
    }

    public PayloadWriter bytes(byte[] value) {
        number(value.length);
        bytes.writeBytes(value);
        return this;
    }

    public PayloadWriter text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    public byte[] toBytes() {
        return bytes.toByteArray();
    }
}
