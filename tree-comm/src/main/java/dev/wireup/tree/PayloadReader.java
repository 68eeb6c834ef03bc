package dev.wireup.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Takes a payload apart. Every method throws {@link MalformedFrame} when the payload does not hold what is asked. */
public final class PayloadReader {
    private final ByteBuffer bytes;

    public PayloadReader(byte[] payload) {
        bytes = ByteBuffer.wrap(payload);
    }

    public boolean hasMore() {
        return bytes.hasRemaining();
    }

    public int number() {
        require(Integer.BYTES);
        return bytes.getInt();
    }

    public boolean flag() {
        return number() != 0;
    }

    public <E extends Enum<E>> E choice(E[] choices) {
        String name = text();
        for (E choice : choices) {
            if (choice.name().equals(name)) {
                return choice;
            }
        }
        throw new MalformedFrame("a payload names an unknown choice");
    }

    public byte[] bytes() {
        int length = number();
        require(length);
        byte[] value = new byte[length];
        bytes.get(value);
        return value;
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    private void require(int count) {
        if (count < 0 || count > bytes.remaining()) {
            throw new MalformedFrame("a payload is cut short");
        }
    }
}
