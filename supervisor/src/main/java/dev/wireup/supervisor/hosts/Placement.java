package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.RangeSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Places a job's ranks on hosts, program by program. When the slots are full it goes round again. */
public final class Placement {
    /** As a turn: a host gets all of its ranks before the next gets any. */
    public static final int WHOLE_HOST = Integer.MAX_VALUE;

    /** As a numbering: ranks keep the order in which they were placed. */
    public static final int AS_PLACED = 0;

    private final PerHost turn;
    private final PerHost numbering;
    private final PerHost ranksPerNode;
    private final IdentityHashMap<HostList, FreeSlots> freeSlots = new IdentityHashMap<>();
    private final Map<String, HostRanks> ranksByHost = new LinkedHashMap<>();
    private int placed;
    private int nextRank;

    /** One host's ranks. */
    public record Node(Host host, RangeSet ranks) {}

    private static final class HostRanks {
        private final Host host;
        private final List<Integer> ranks = new ArrayList<>();
        private int placed;

        HostRanks(Host host) {
            this.host = host;
        }
    }

    /**
     * Makes an empty placement.
     *
     * @param turn how many of its slots a host fills before the next host has its turn
     * @param numbering once the hosts have their counts, how many rank numbers each takes in its turn
     * @param ranksPerNode the slots of every host, or 0 for what its list says
     */
    public Placement(PerHost turn, PerHost numbering, PerHost ranksPerNode) {
        this.turn = turn;
        this.numbering = numbering;
        this.ranksPerNode = ranksPerNode;
    }

    /** The same with numbers that hold for every host. */
    public Placement(int turn, int numbering, int ranksPerNode) {
        this(host -> turn, host -> numbering, host -> ranksPerNode);
    }

    /** Makes each wanted host that has a slot a node, in the order of the lists, whether it gets a rank or not. */
    public void reserve(List<HostList> lists, Predicate<Host> wanted) throws UsageException {
        for (HostList hosts : new LinkedHashSet<>(lists)) {
            for (HostList.Entry entry : hosts.merged()) {
                if (entry.slots() > 0 && wanted.test(entry.host())) {
                    ranksByHost.putIfAbsent(entry.host().key(), new HostRanks(entry.host()));
                }
            }
        }
        if (ranksByHost.isEmpty()) {
            throw new UsageException("no host has a slot");
        }
    }

    public long slotsOf(HostList hosts) throws UsageException {
        long slots = 0;
        for (HostList.Entry entry : freeSlotsOf(hosts).entries) {
            slots += entry.slots();
        }
        return slots;
    }

    /** Programs that share a list go on where the one before stopped. */
    public void place(int ranks, HostList hosts) throws UsageException {
        FreeSlots slots = freeSlotsOf(hosts);
        var waiting = new ArrayDeque<HostRanks>();
        for (int count = 0; count < ranks; count++) {
            HostRanks onHost = placeOne(slots);
            if (numbering.of(onHost.host) == AS_PLACED) {
                onHost.ranks.add(nextRank++);
            } else if (onHost.placed == onHost.ranks.size() + 1) {
                waiting.add(onHost);
            }
        }
        for (HostRanks onHost = waiting.poll(); onHost != null; onHost = waiting.poll()) {
            for (int count = 0; count < numbering.of(onHost.host) && onHost.ranks.size() < onHost.placed; count++) {
                onHost.ranks.add(nextRank++);
            }
            if (onHost.ranks.size() < onHost.placed) {
                waiting.add(onHost);
            }
        }
    }

    private HostRanks placeOne(FreeSlots slots) throws UsageException {
        Host host = slots.take();
        HostRanks onHost = ranksByHost.computeIfAbsent(host.key(), key -> new HostRanks(host));
        onHost.placed++;
        placed++;
        return onHost;
    }

    /** The host of each of so many ranks. */
    public static List<Host> deal(int ranks, HostList hosts) throws UsageException {
        return deal(ranks, hosts, WHOLE_HOST);
    }

    /** The same, if a host fills so many slots in its turn. */
    public static List<Host> deal(int ranks, HostList hosts, int turn) throws UsageException {
        var placement = new Placement(turn, AS_PLACED, 0);
        var chosen = new ArrayList<Host>();
        while (chosen.size() < ranks) {
            chosen.add(placement.placeOne(placement.freeSlotsOf(hosts)).host);
        }
        return chosen;
    }

    /** The hosts that have a rank, then the other hosts of the lists, and then with no slot those of {@code spare}. */
    public List<Occupancy.HostSlots> allHosts(List<HostList> lists, HostList spare, int mostRanks)
            throws UsageException {
        var allHosts = new LinkedHashMap<String, Occupancy.HostSlots>();
        ranksByHost.forEach((key, onHost) -> allHosts.put(key, new Occupancy.HostSlots(onHost.host, 0, mostRanks)));
        for (HostList hosts : new LinkedHashSet<>(lists)) {
            for (HostList.Entry entry : hosts.merged()) {
                int slots = slotsOf(entry);
                int cap = entry.maxSlots() == HostList.NOT_GIVEN ? mostRanks : Math.min(mostRanks, entry.maxSlots());
                var known = allHosts.getOrDefault(entry.host().key(), new Occupancy.HostSlots(entry.host(), 0, cap));
                allHosts.put(entry.host().key(), new Occupancy.HostSlots(known.host(), known.slots() + slots, cap));
            }
        }
        for (HostList.Entry entry : spare.merged()) {
            allHosts.putIfAbsent(entry.host().key(), new Occupancy.HostSlots(entry.host(), 0, mostRanks));
        }
        return List.copyOf(allHosts.values());
    }

    /** The hosts that have a rank, in the order of their first. */
    public List<Node> nodes() {
        var nodes = new ArrayList<Node>();
        for (HostRanks onHost : ranksByHost.values()) {
            nodes.add(new Node(onHost.host, RangeSet.of(onHost.ranks)));
        }
        return nodes;
    }

    private int slotsOf(HostList.Entry entry) throws UsageException {
        int fixed = entry.slots() > 0 ? ranksPerNode.of(entry.host()) : 0;
        return fixed > 0 ? fixed : entry.slots();
    }

    private FreeSlots freeSlotsOf(HostList hosts) throws UsageException {
        if (!freeSlots.containsKey(hosts)) {
            freeSlots.put(hosts, new FreeSlots(hosts));
        }
        return freeSlots.get(hosts);
    }

    /** The slots of one list that are still free in this round. */
    private final class FreeSlots {
        private final List<HostList.Entry> entries = new ArrayList<>();
        private final Map<String, Integer> caps = new HashMap<>();
        private final Deque<HostList.Entry> free = new ArrayDeque<>();
        private int takenInTurn;

        FreeSlots(HostList hosts) throws UsageException {
            Host first = hosts.entries().get(0).host();
            boolean once = turn.of(first) < WHOLE_HOST || ranksPerNode.of(first) > 0;
            for (HostList.Entry entry : once ? hosts.merged() : hosts.entries()) {
                if (entry.slots() > 0) {
                    entries.add(once ? entry.withSlots(slotsOf(entry)) : entry);
                }
            }
            for (HostList.Entry entry : hosts.merged()) {
                if (entry.maxSlots() != HostList.NOT_GIVEN) {
                    caps.put(entry.host().key(), entry.maxSlots());
                }
            }
            if (entries.isEmpty()) {
                throw new UsageException("no host has a slot");
            }
        }

        Host take() throws UsageException {
            while (true) {
                if (free.isEmpty()) {
                    entries.removeIf(this::isAtItsCap);
                    free.addAll(entries);
                }
                HostList.Entry entry = free.poll();
                if (entry == null) {
                    throw new UsageException("rank " + placed + " has no place: every host has its max_slots");
                } else if (isAtItsCap(entry)) {
                    takenInTurn = 0;
                    continue;
                }
                takenInTurn = entry.slots() == 1 ? 0 : (takenInTurn + 1) % turn.of(entry.host());
                if (takenInTurn > 0) {
                    free.addFirst(entry.withSlots(entry.slots() - 1));
                } else if (entry.slots() > 1) {
                    free.addLast(entry.withSlots(entry.slots() - 1));
                }
                return entry.host();
            }
        }

        private boolean isAtItsCap(HostList.Entry entry) {
            HostRanks onHost = ranksByHost.get(entry.host().key());
            return onHost != null
                    && onHost.placed >= caps.getOrDefault(entry.host().key(), Integer.MAX_VALUE);
        }
    }
}
