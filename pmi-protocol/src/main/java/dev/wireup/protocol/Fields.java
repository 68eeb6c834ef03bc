package dev.wireup.protocol;

import java.util.Arrays;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One request's fields in wire order, with the checks that both versions share. It only marks where they lie, and
 * makes strings of those that are asked for: a large job sends tens of thousands of requests to a JVM that is cold.
 */
final class Fields {
    private final byte[] bytes;
    /** For each field: where its name starts, its {@code =}, and where its value ends. */
    private int[] marks = new int[12];

    private int used;

    /** The bytes must not change while this is in use. */
    Fields(byte[] bytes) {
        this.bytes = bytes;
    }

    void add(int start, int equals, int end) {
        if (used == marks.length) {
            marks = Arrays.copyOf(marks, 2 * used);
        }
        marks[used++] = start;
        marks[used++] = equals;
        marks[used++] = end;
    }

    /** Makes the last field's value reach further. */
    void extend(int end) {
        if (used > 0) {
            marks[used - 1] = end;
        }
    }

    @Nullable
    String find(String name) {
        for (int i = 0; i < used; i += 3) {
            int equals = marks[i + 1];
            if (equals - marks[i] == name.length() && ByteStrings.matches(bytes, marks[i], name, name.length())) {
                return ByteStrings.of(bytes, equals + 1, marks[i + 2]);
            }
        }
        return null;
    }

    void forEach(BiConsumer<String, String> action) {
        for (int i = 0; i < used; i += 3) {
            action.accept(
                    ByteStrings.of(bytes, marks[i], marks[i + 1]),
                    ByteStrings.of(bytes, marks[i + 1] + 1, marks[i + 2]));
        }
    }

    String orElse(String name, String fallback) {
        String value = find(name);
        return value == null ? fallback : value;
    }

    /** The command, or a stand-in if it is not a word that a reply can safely echo. */
    static String echo(String command) {
        return command.matches("[\\w-]{1,64}") ? command : "unknown";
    }

    String key() throws InvalidField {
        return nonEmpty("key", Limits.KEY_BYTES);
    }

    String value(String name) throws InvalidField {
        return bounded(name, Limits.VALUE_BYTES);
    }

    String nonEmpty(String name, int limit) throws InvalidField {
        String value = bounded(name, limit);
        if (value.isEmpty()) {
            throw new InvalidField("empty_" + name);
        }
        return value;
    }

    int number(String name) throws InvalidField {
        try {
            return Integer.parseInt(value(name));
        } catch (NumberFormatException e) {
            throw new InvalidField("invalid_" + name);
        }
    }

    /** For requests that have no error reply, or whose reply says more than an error would. */
    int numberOr(String name, int fallback) {
        try {
            return number(name);
        } catch (InvalidField e) {
            return fallback;
        }
    }

    private String bounded(String name, int limit) throws InvalidField {
        String value = find(name);
        if (value == null) {
            throw new InvalidField("missing_" + name);
        }
        if (value.length() > limit) {
            throw new InvalidField(name + "_longer_than_" + limit + "_bytes");
        }
        return value;
    }
}
