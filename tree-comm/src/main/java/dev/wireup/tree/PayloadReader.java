package dev.wireup.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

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

    public long wide() {
        require(Long.BYTES);
        return bytes.getLong();
    }

    public Duration duration() {
        return Duration.ofNanos(wide());
    }

    public RangeSet ranges() {
        return RangeSet.parse(text());
    }

    /** {@code each} reads one item from this payload. */
    public <T> List<T> list(Supplier<T> each) {
        int count = number();
        require(count);
        var items = new ArrayList<T>(count);
        while (items.size() < count) {
            items.add(each.get());
        }
        return items;
    }

    public Map<String, String> pairs() {
        var pairs = new LinkedHashMap<String, String>();
        for (int count = number(); count > 0; count--) {
            pairs.put(text(), text());
        }
        return pairs;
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
