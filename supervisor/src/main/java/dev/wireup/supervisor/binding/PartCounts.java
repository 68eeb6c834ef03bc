package dev.wireup.supervisor.binding;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * How many parts of each kind a job may use on one machine, as its daemon reports that.
 *
 * @param counts in the order of {@link Level}
 */
public record PartCounts(List<Integer> counts) {
    public static PartCounts of(Topology topology) throws IOException {
        var counts = new ArrayList<Integer>();
        for (Level level : Level.values()) {
            counts.add(topology.parts(level).size());
        }
        return new PartCounts(counts);
    }

    /** Any text that {@link #toText} did not make says why the machine could not count. */
    public static PartCounts parse(String text) throws IOException {
        if (!text.matches("\\d{1,4}(,\\d{1,4}){" + (Level.values().length - 1) + "}")) {
            throw new IOException(text);
        }
        return new PartCounts(
                Arrays.stream(text.split(",", -1)).map(Integer::valueOf).toList());
    }

    @SuppressWarnings("EnumOrdinal") // A daemon serves only a launcher of its own version.
    public int count(Level level) {
        return counts.get(level.ordinal());
    }

    public String toText() {
        return counts.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
