package dev.wireup.agent.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A node's copy of the step's KVS. A put is visible on its own node at once, and on others after a fence.
 *
 * <p>Each put of a key outnumbers the one it replaces, and ties go to the higher rank. So all nodes settle on the same
 * value, in whatever order overlapping group fences deliver it.
 */
final class KeyValueStore {
    private final Budget budget;
    private final Map<String, Entry> entries = new HashMap<>();
    /** The keys put here that some node may lack, oldest first, each with the count of puts at its latest. */
    private final Map<String, Long> unshared = new LinkedHashMap<>();

    private long puts;

    private record Entry(Reply.Value reply, int version, int writer) {
        Entry(String value, int version, int writer) {
            this(new Reply.Value(value), version, writer);
        }

        String value() {
            return reply.value();
        }

        boolean supersedes(Entry other) {
            return version == other.version ? writer > other.writer : version > other.version;
        }
    }

    KeyValueStore(Budget budget) {
        this.budget = budget;
    }

    Reply get(String key) {
        Entry entry = entries.get(key);
        return entry == null ? Reply.Simple.MISSING : entry.reply();
    }

    void put(int rank, String key, String value) throws LimitExceeded {
        Entry old = entries.get(key);
        store(key, new Entry(value, old == null ? 0 : old.version() + 1, rank));
        unshared.remove(key);
        unshared.put(key, ++puts);
    }

    /** Names the present moment, for {@link #sharedWithAll}. */
    long mark() {
        return puts;
    }

    byte[] exportUnshared() {
        var out = new PayloadWriter();
        for (String key : unshared.keySet()) {
            Entry entry = requireNonNull(entries.get(key));
            out.bytes(key.getBytes(ISO_8859_1)).bytes(entry.value().getBytes(ISO_8859_1));
            out.number(entry.version()).number(entry.writer());
        }
        return out.toBytes();
    }

    void merge(byte[] exported) throws LimitExceeded {
        var in = new PayloadReader(exported);
        while (in.hasMore()) {
            String key = new String(in.bytes(), ISO_8859_1);
            var entry = new Entry(new String(in.bytes(), ISO_8859_1), in.number(), in.number());
            Entry old = entries.get(key);
            if (old == null || entry.supersedes(old)) {
                store(key, entry);
            }
        }
    }

    /** Every node has what was put here up to {@code mark}. */
    void sharedWithAll(long mark) {
        Iterator<Long> oldestFirst = unshared.values().iterator();
        while (oldestFirst.hasNext() && oldestFirst.next() <= mark) {
            oldestFirst.remove();
        }
    }

    private void store(String key, Entry entry) throws LimitExceeded {
        Entry old = entries.get(key);
        budget.replace(key, old == null ? null : old.value(), entry.value());
        entries.put(key, entry);
    }
}
