package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.KeyVersion;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A node's copy of the step's KVS. A put is visible on its own node at once, and on others after a fence. All nodes
 * settle on the same value, in whatever order overlapping group fences deliver it.
 *
 * <p>With direct modex a fence carries no values, and another node's entry has none until it has been fetched.
 */
final class KeyValueStore {
    /** By then every node has heard of the replacement, even if a group fence brought it here first. */
    private static final int WORLD_FENCES_TO_KEEP_REPLACED = 4;

    private final MemoryBudget budget;
    private final RangeSet localRanks;
    private final EntryTable entries = new EntryTable();

    /** The keys put here that some node may lack, oldest first, each with the count of puts at its latest. */
    private final Map<String, Long> unshared = new LinkedHashMap<>();

    /** Values of this node that have been replaced, and that others may still ask for. Oldest first. */
    private final Map<KeyVersion, Replaced> replaced = new LinkedHashMap<>();

    private boolean direct;
    private long puts;
    private long putsExported;
    private long worldFences;

    private record Replaced(String value, long atWorldFence) {}

    KeyValueStore(MemoryBudget budget, RangeSet localRanks) {
        this.budget = budget;
        this.localRanks = localRanks;
    }

    /** Before the first fence. */
    void useDirectModex() {
        direct = true;
    }

    EntryTable.@Nullable Packed get(String key) {
        return entries.get(key);
    }

    void put(int rank, String key, String value) throws LimitExceeded {
        EntryTable.Packed old = entries.get(key);
        store(
                EntryTable.Packed.of(
                        new KeyVersion(key, old == null ? 0 : old.put().version() + 1, rank), value),
                old);
        unshared.remove(key);
        unshared.put(key, ++puts);
    }

    /** Every node gets the same from the root, so no fence need carry it. Any put replaces it. */
    void preput(String key, String value) {
        entries.put(EntryTable.Packed.of(new KeyVersion(key, -1, -1), value));
    }

    /** What another node asks for: the value that its last fence showed it, not one put since. */
    Optional<String> valueOf(KeyVersion put) {
        EntryTable.Packed entry = entries.get(put.key());
        if (entry != null && entry.put().equals(put)) {
            return Optional.ofNullable(entry.value());
        }
        return Optional.ofNullable(replaced.get(put)).map(Replaced::value);
    }

    /** Keeps a fetched value, unless its key has been replaced meanwhile. */
    void cache(KeyVersion put, String value) throws LimitExceeded {
        EntryTable.Packed entry = entries.get(put.key());
        if (entry != null && entry.put().equals(put)) {
            store(EntryTable.Packed.of(put, value), entry);
        }
    }

    /** Names the present moment, for {@link #sharedWithAll}. */
    long mark() {
        return puts;
    }

    byte[] exportUnshared() throws LimitExceeded {
        long bytes = 0;
        putsExported = puts;
        var out = new PayloadWriter();
        for (String key : unshared.keySet()) {
            EntryTable.Packed entry = requireNonNull(entries.get(key));
            entry = direct ? EntryTable.Packed.of(entry.put(), null) : entry;
            bytes += entry.size();
            Round.requireRoomFor(bytes);
            out.raw(entry.bytes(), entry.start(), entry.size());
        }
        return out.toBytes();
    }

    /** Takes any number of exports, end to end. */
    void merge(byte[] exported) throws LimitExceeded {
        for (int at = 0; at < exported.length; ) {
            EntryTable.Packed entry = EntryTable.Packed.checked(exported, at);
            EntryTable.Packed old = entries.putIfAbsent(entry);
            if (old == null) {
                budget.add(entry.keyBytes() + entry.valueBytes());
            } else if (entry.supersedes(old)) {
                store(entry, old);
            }
            at += entry.size();
        }
    }

    /** A fence of all nodes has ended, so each has what was put here up to {@code mark}. */
    void sharedWithAll(long mark) throws LimitExceeded {
        Iterator<Long> oldestFirst = unshared.values().iterator();
        while (oldestFirst.hasNext() && oldestFirst.next() <= mark) {
            oldestFirst.remove();
        }
        worldFences++;
        for (var each = replaced.entrySet().iterator(); each.hasNext(); ) {
            Map.Entry<KeyVersion, Replaced> oldest = each.next();
            if (worldFences - oldest.getValue().atWorldFence() < WORLD_FENCES_TO_KEEP_REPLACED) {
                break;
            }
            budget.replace(oldest.getKey().key(), oldest.getValue().value(), null);
            each.remove();
        }
    }

    private void store(EntryTable.Packed entry, EntryTable.@Nullable Packed old) throws LimitExceeded {
        boolean keepsOld = old != null && direct && mayBeAskedFor(old.put());
        if (old == null || keepsOld) {
            budget.add(entry.keyBytes() + entry.valueBytes());
        } else {
            budget.change((long) entry.valueBytes() - old.valueBytes());
        }
        if (old != null && keepsOld) {
            replaced.put(old.put(), new Replaced(requireNonNull(old.value()), worldFences));
        }
        entries.put(entry);
    }

    private boolean mayBeAskedFor(KeyVersion put) {
        return localRanks.contains(put.writer()) && unshared.getOrDefault(put.key(), 0L) <= putsExported;
    }
}
