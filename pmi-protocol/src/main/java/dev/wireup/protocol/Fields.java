package dev.wireup.protocol;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request's fields in wire order, with the checks that both versions share. */
final class Fields {
    private final List<String> names = new ArrayList<>();
    private final List<String> values = new ArrayList<>();

    void add(String name, String value) {
        names.add(name);
        values.add(value);
    }

    @Nullable
    String find(String name) {
        int index = names.indexOf(name);
        return index < 0 ? null : values.get(index);
    }

    String orElse(String name, String fallback) {
        String value = find(name);
        return value == null ? fallback : value;
    }

    /** The command, if it is a word that a reply can safely echo. */
    String command() {
        String command = orElse("cmd", "");
        boolean word = !command.isEmpty() && command.length() <= Limits.KEY_BYTES;
        for (int i = 0; word && i < command.length(); i++) {
            char each = command.charAt(i);
            word = each > ' ' && each < 127 && each != ';' && each != '=';
        }
        return word ? command : "unknown";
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
