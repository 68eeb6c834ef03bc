package dev.wireup.launcher.hosts;

import dev.wireup.launcher.input.UsageException;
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

/** Deals a job's ranks onto hosts, program by program. When the slots are full it goes round again. */
public final class Placement {
    private final boolean byNode;
    private final int ranksPerNode;
    private final IdentityHashMap<HostList, Deck> decks = new IdentityHashMap<>();
    private final Map<String, Share> shares = new LinkedHashMap<>();
    private int nextRank;

    /** One host's ranks. */
    public record Node(Host host, RangeSet ranks) {}

    private record Share(Host host, List<Integer> ranks) {}

    /**
     * Makes an empty placement.
     *
     * @param byNode one rank to each host in turn, where the default fills a host's slots first
     * @param ranksPerNode the slots of every host, or 0 for what its list says
     */
    public Placement(boolean byNode, int ranksPerNode) {
        this.byNode = byNode;
        this.ranksPerNode = ranksPerNode;
    }

    public long slotsOf(HostList hosts) throws UsageException {
        long slots = 0;
        for (HostList.Entry entry : deckOf(hosts).entries) {
            slots += entry.slots();
        }
        return slots;
    }

    /** Programs that share a list go on where the one before stopped. */
    public void place(int ranks, HostList hosts) throws UsageException {
        Deck deck = deckOf(hosts);
        for (int count = 0; count < ranks; count++) {
            placeOne(deck);
        }
    }

    private Host placeOne(Deck deck) throws UsageException {
        Host host = deck.deal();
        shares.computeIfAbsent(host.key(), key -> new Share(host, new ArrayList<>()))
                .ranks()
                .add(nextRank++);
        return host;
    }

    /** The host of each of so many ranks. */
    public static List<Host> deal(int ranks, HostList hosts) throws UsageException {
        var placement = new Placement(false, 0);
        var dealt = new ArrayList<Host>();
        while (dealt.size() < ranks) {
            dealt.add(placement.placeOne(placement.deckOf(hosts)));
        }
        return dealt;
    }

    /** The hosts that have a rank, then the other hosts of the lists, and then with no slot those of {@code spare}. */
    public List<Occupancy.Seat> seats(List<HostList> lists, HostList spare, int mostRanks) {
        var seats = new LinkedHashMap<String, Occupancy.Seat>();
        shares.forEach((key, share) -> seats.put(key, new Occupancy.Seat(share.host(), 0, mostRanks)));
        for (HostList hosts : new LinkedHashSet<>(lists)) {
            for (HostList.Entry entry : hosts.merged()) {
                int slots = ranksPerNode > 0 && entry.slots() > 0 ? ranksPerNode : entry.slots();
                int cap = entry.maxSlots() == HostList.NOT_GIVEN ? mostRanks : Math.min(mostRanks, entry.maxSlots());
                Occupancy.Seat known = seats.get(entry.host().key());
                seats.put(
                        entry.host().key(),
                        known == null
                                ? new Occupancy.Seat(entry.host(), slots, cap)
                                : new Occupancy.Seat(known.host(), known.slots() + slots, cap));
            }
        }
        for (HostList.Entry entry : spare.merged()) {
            seats.putIfAbsent(entry.host().key(), new Occupancy.Seat(entry.host(), 0, mostRanks));
        }
        return List.copyOf(seats.values());
    }

    /** The hosts that have a rank, in the order of their first. */
    public List<Node> nodes() {
        var nodes = new ArrayList<Node>();
        for (Share share : shares.values()) {
            nodes.add(new Node(share.host(), RangeSet.of(share.ranks())));
        }
        return nodes;
    }

    private Deck deckOf(HostList hosts) throws UsageException {
        Deck deck = decks.get(hosts);
        if (deck == null) {
            deck = new Deck(hosts);
            decks.put(hosts, deck);
        }
        return deck;
    }

    /** The slots of one list that are still free in this round. */
    private final class Deck {
        private final List<HostList.Entry> entries = new ArrayList<>();
        private final Map<String, Integer> caps = new HashMap<>();
        private final Deque<HostList.Entry> free = new ArrayDeque<>();

        Deck(HostList hosts) throws UsageException {
            for (HostList.Entry entry : byNode || ranksPerNode > 0 ? hosts.merged() : hosts.entries()) {
                if (entry.slots() > 0) {
                    entries.add(ranksPerNode > 0 ? withSlots(entry, ranksPerNode) : entry);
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

        Host deal() throws UsageException {
            while (true) {
                if (free.isEmpty()) {
                    entries.removeIf(this::isAtItsCap);
                    free.addAll(entries);
                }
                HostList.Entry entry = free.poll();
                if (entry == null) {
                    throw new UsageException("rank " + nextRank + " has no place: every host has its max_slots");
                } else if (isAtItsCap(entry)) {
                    continue;
                } else if (entry.slots() > 1 && byNode) {
                    free.addLast(withSlots(entry, entry.slots() - 1));
                } else if (entry.slots() > 1) {
                    free.addFirst(withSlots(entry, entry.slots() - 1));
                }
                return entry.host();
            }
        }

        private boolean isAtItsCap(HostList.Entry entry) {
            Share share = shares.get(entry.host().key());
            return share != null
                    && share.ranks().size() >= caps.getOrDefault(entry.host().key(), Integer.MAX_VALUE);
        }

        private static HostList.Entry withSlots(HostList.Entry entry, int slots) {
            return new HostList.Entry(entry.host(), slots, entry.maxSlots());
        }
    }
}
