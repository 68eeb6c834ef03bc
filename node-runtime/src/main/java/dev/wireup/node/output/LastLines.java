package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The end of what each rank has written to stderr, for the ranks that wrote last. Any thread may call it. */
final class LastLines {
    private static final int KEPT_BYTES = 2048;
    private static final int MOST_RANKS = 4096;
    private static final int MOST_LINES = 20;

    private final Map<Long, byte[]> tails = new LinkedHashMap<>();

    synchronized void add(StreamRoute route, ByteBuffer bytes) {
        Long key = keyOf(route.step(), route.rank());
        byte[] old = Objects.requireNonNullElse(tails.remove(key), new byte[0]);
        int fresh = Math.min(KEPT_BYTES, bytes.remaining());
        int kept = Math.min(old.length, KEPT_BYTES - fresh);
        byte[] tail = Arrays.copyOfRange(old, old.length - kept, old.length + fresh);
        bytes.get(bytes.limit() - fresh, tail, kept, fresh);
        tails.put(key, tail);
        if (tails.size() > MOST_RANKS) {
            tails.remove(tails.keySet().iterator().next());
        }
    }

    synchronized List<String> of(int step, int rank) {
        List<String> lines = new String(tails.getOrDefault(keyOf(step, rank), new byte[0]), UTF_8)
                .lines()
                .toList();
        return lines.subList(Math.max(0, lines.size() - MOST_LINES), lines.size());
    }

    synchronized void clear() {
        tails.clear();
    }

    private static long keyOf(int step, int rank) {
        return ((long) step << Integer.SIZE) + rank;
    }
}
