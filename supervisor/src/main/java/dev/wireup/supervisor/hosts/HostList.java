package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.HeapLimit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Slots on hosts, in the order given. A host may come more than once. */
public final class HostList {
    static final int MAX_HOSTS = 65_536;
    static final int MAX_NAME_BYTES = 255;
    public static final int MAX_SLOTS = 1 << 20;
    static final int NOT_GIVEN = -1;
    private static final HeapLimit HOSTS = HeapLimit.of(MAX_HOSTS, 2000);
    private static final HeapLimit ENTRIES = HeapLimit.of(1 << 20, 100);

    private final List<Entry> entries = new ArrayList<>();
    private final Map<String, Host> hosts = new LinkedHashMap<>();

    /** Both counts may be {@link #NOT_GIVEN}. */
    record Entry(Host host, int given, int maxSlots) {
        int slots() {
            return given == NOT_GIVEN ? 1 : given;
        }

        Entry withSlots(int slots) {
            return new Entry(host, slots, maxSlots);
        }
    }

    public static HostList of(String name) {
        var list = new HostList();
        var host = new Host(name, "");
        list.hosts.put(host.key(), host);
        list.entries.add(new Entry(host, NOT_GIVEN, NOT_GIVEN));
        return list;
    }

    /** How many hosts it names. */
    public int hostCount() {
        return hosts.size();
    }

    /** A host counts as often as it is named. */
    public int entryCount() {
        return entries.size();
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    /** The host as this list first spelled it. */
    public String spellingOf(Host host) {
        return hosts.getOrDefault(host.key(), host).name();
    }

    public boolean contains(Host host) {
        return hosts.containsKey(host.key());
    }

    /** The host of this list that goes by that name, or whose full or short name it is. */
    public Optional<Host> underAnyName(Host host) {
        Host same = hosts.getOrDefault(host.key(), hosts.get(shortNameOf(host)));
        if (same != null) {
            return Optional.of(same);
        }
        String start = host.key() + ".";
        return hosts.keySet().stream()
                .filter(key -> key.startsWith(start))
                .findFirst()
                .map(hosts::get);
    }

    private static String shortNameOf(Host host) {
        return host.key().split("\\.", 2)[0];
    }

    /**
     * The same hosts, with the users and caps of {@code file}. One without a count takes the file's, as in Open MPI.
     */
    public HostList withCountsFrom(HostList file) throws UsageException {
        var inFile = new HashMap<String, Entry>();
        for (Entry entry : file.merged()) {
            inFile.put(entry.host().key(), entry);
        }
        var list = new HostList();
        for (Entry entry : entries) {
            Entry filed = inFile.get(entry.host().key());
            if (filed == null) {
                list.add(entry);
                continue;
            }
            Host host = entry.host().user().isEmpty() ? filed.host() : entry.host();
            boolean takesCount = entry.given() == NOT_GIVEN && !list.contains(host);
            list.add(new Entry(
                    host, takesCount || filed.given() == 0 ? filed.given() : entry.given(), filed.maxSlots()));
        }
        return list;
    }

    /**
     * Gives each host without a count the slots that it has in the allocation, under its full or its short name. A list
     * that names a host twice counts in that way, and stays as it is.
     */
    public HostList withSlotsOf(HostList allocation) throws UsageException {
        if (allocation.isEmpty() || entries.size() > hosts.size()) {
            return this;
        }
        var slots = new HashMap<String, Integer>();
        for (Entry entry : allocation.merged()) {
            slots.putIfAbsent(shortNameOf(entry.host()), entry.slots());
            slots.put(entry.host().key(), entry.slots());
        }
        var list = new HostList();
        for (Entry entry : entries) {
            String brief = shortNameOf(entry.host());
            Integer count = slots.getOrDefault(
                    entry.host().key(), allocation.hosts.containsKey(brief) ? slots.get(brief) : null);
            list.add(entry.given() == NOT_GIVEN && count != null ? entry.withSlots(count) : entry);
        }
        return list;
    }

    /** The place of the host's first entry, or -1. */
    public int indexOf(Host host) {
        for (int index = 0; index < entries.size(); index++) {
            if (entries.get(index).host().key().equals(host.key())) {
                return index;
            }
        }
        return -1;
    }

    /** With a count for each entry. */
    public HostList withCounts(List<Integer> counts) throws UsageException {
        var list = new HostList();
        for (Entry entry : entries) {
            list.add(new Entry(entry.host(), counts.get(list.entryCount()), NOT_GIVEN));
        }
        return list;
    }

    /** A host that is named several times has been counted that way. */
    public HostList withDefaultSlots(PerHost slots) throws UsageException {
        var uncounted = new HashSet<>(merged());
        var list = new HostList();
        for (Entry entry : entries) {
            boolean takesDefault = entry.given() == NOT_GIVEN && uncounted.contains(entry);
            list.add(takesDefault ? entry.withSlots(slots.of(entry.host())) : entry);
        }
        return list;
    }

    /** Each host once, with so many slots whatever it had. One without a slot stays so, and a cap holds. */
    public HostList withSlots(PerHost wanted) throws UsageException {
        var list = new HostList();
        for (Entry entry : merged()) {
            int slots = entry.slots() == 0 ? 0 : wanted.of(entry.host());
            int capped = entry.maxSlots() == NOT_GIVEN ? slots : Math.min(slots, entry.maxSlots());
            list.add(entry.withSlots(capped));
        }
        return list;
    }

    /** Each host once, with an even share of so many more slots. One without a slot stays so. */
    public HostList withMoreSlots(int extra) throws UsageException {
        List<Entry> merged = merged();
        int takers = (int) merged.stream().filter(entry -> entry.slots() > 0).count();
        var list = new HostList();
        for (int index = 0, left = extra; index < merged.size(); index++) {
            Entry entry = merged.get(index);
            int share = entry.slots() == 0 ? 0 : (left + takers - 1) / takers--;
            list.add(entry.withSlots(entry.slots() + share));
            left -= share;
        }
        return list;
    }

    /** One slot for each host of the list, as often as it is there. */
    public static HostList inOrder(List<Host> hosts) throws UsageException {
        var list = new HostList();
        for (Host host : hosts) {
            list.add(new Entry(host, 1, NOT_GIVEN));
        }
        return list;
    }

    public HostList oneSlotForEachEntry() throws UsageException {
        return of(entries.stream()
                .filter(entry -> entry.slots() > 0)
                .map(entry -> entry.withSlots(1))
                .toList());
    }

    public HostList only(List<Host> kept) throws UsageException {
        var wanted = new HashSet<>(kept);
        return of(
                entries.stream().filter(entry -> wanted.contains(entry.host())).toList());
    }

    public HostList sortedBySlots(boolean mostFirst) throws UsageException {
        return of(merged().stream()
                .sorted(Comparator.comparingInt(entry -> mostFirst ? -entry.slots() : entry.slots()))
                .toList());
    }

    public void addAll(HostList others) throws UsageException {
        for (Entry entry : others.entries) {
            add(entry);
        }
    }

    /** Each once, in the order given. */
    public List<Host> hosts() {
        return List.copyOf(hosts.values());
    }

    private static HostList of(List<Entry> entries) throws UsageException {
        if (entries.isEmpty()) {
            throw new UsageException("no host has a slot");
        }
        var list = new HostList();
        for (Entry entry : entries) {
            list.add(entry);
        }
        return list;
    }

    List<Entry> entries() {
        return entries;
    }

    /** One entry for each host, with all of its slots. */
    List<Entry> merged() {
        var byHost = new LinkedHashMap<String, Entry>();
        for (Entry entry : entries) {
            byHost.merge(entry.host().key(), entry, HostList::sum);
        }
        return List.copyOf(byHost.values());
    }

    void add(Entry entry) throws UsageException {
        Host host = hosts.computeIfAbsent(entry.host().key(), key -> entry.host());
        if (HOSTS.isPassedBy(hosts.size())) {
            throw new UsageException("more hosts than " + HOSTS.describeCount());
        } else if (ENTRIES.isPassedBy(entries.size() + 1)) {
            throw new UsageException("more entries than " + ENTRIES.describeCount());
        } else if (!entry.host().user().isEmpty() && !entry.host().user().equals(host.user())) {
            throw new UsageException(host.name() + " is named twice, with different users");
        }
        // A list is copied several times on its way to a placement, and the copies share their entries.
        @SuppressWarnings("ReferenceEquality")
        boolean shared = entry.host() == host;
        entries.add(shared ? entry : new Entry(host, entry.given(), entry.maxSlots()));
    }

    private static Entry sum(Entry one, Entry other) {
        // A cap is the host's, on whichever of its lines it stands.
        return new Entry(
                one.host(),
                Math.min(MAX_SLOTS, one.slots() + other.slots()),
                Math.max(one.maxSlots(), other.maxSlots()));
    }
}
