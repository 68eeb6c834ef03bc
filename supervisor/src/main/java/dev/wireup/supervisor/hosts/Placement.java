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

/** Deals a job's ranks onto hosts, program by program. When the slots are full it goes round again. */
public final class Placement {
    /** As a turn: a host gets all of its ranks before the next gets any. */
    public static final int WHOLE_HOST = Integer.MAX_VALUE;

    /** As a numbering: ranks keep the order in which they were dealt. */
    public static final int AS_DEALT = 0;

    private final int turn;
    private final int numbering;
    private final int ranksPerNode;
    private final IdentityHashMap<HostList, Deck> decks = new IdentityHashMap<>();
    private final Map<String, Share> shares = new LinkedHashMap<>();
    private int dealt;
    private int nextRank;

    /** One host's ranks. */
    public record Node(Host host, RangeSet ranks) {}

    private static final class Share {
        private final Host host;
        private final List<Integer> ranks = new ArrayList<>();
        private int dealt;

        Share(Host host) {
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
    public Placement(int turn, int numbering, int ranksPerNode) {
        this.turn = turn;
        this.numbering = numbering;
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
        var waiting = new ArrayDeque<Share>();
        for (int count = 0; count < ranks; count++) {
            Share share = dealOne(deck);
            if (numbering == AS_DEALT) {
                share.ranks.add(nextRank++);
            } else if (share.dealt == share.ranks.size() + 1) {
                waiting.add(share);
            }
        }
        for (Share share = waiting.poll(); share != null; share = waiting.poll()) {
            for (int count = 0; count < numbering && share.ranks.size() < share.dealt; count++) {
                share.ranks.add(nextRank++);
            }
            if (share.ranks.size() < share.dealt) {
                waiting.add(share);
            }
        }
    }

    private Share dealOne(Deck deck) throws UsageException {
        Host host = deck.deal();
        Share share = shares.computeIfAbsent(host.key(), key -> new Share(host));
        share.dealt++;
        dealt++;
        return share;
    }

    /** The host of each of so many ranks. */
    public static List<Host> deal(int ranks, HostList hosts) throws UsageException {
        var placement = new Placement(WHOLE_HOST, AS_DEALT, 0);
        var dealt = new ArrayList<Host>();
        while (dealt.size() < ranks) {
            dealt.add(placement.dealOne(placement.deckOf(hosts)).host);
        }
        return dealt;
    }

    /** The hosts that have a rank, then the other hosts of the lists, and then with no slot those of {@code spare}. */
    public List<Occupancy.Seat> seats(List<HostList> lists, HostList spare, int mostRanks) {
        var seats = new LinkedHashMap<String, Occupancy.Seat>();
        shares.forEach((key, share) -> seats.put(key, new Occupancy.Seat(share.host, 0, mostRanks)));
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
            nodes.add(new Node(share.host, RangeSet.of(share.ranks)));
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
        private int dealtInTurn;

        Deck(HostList hosts) throws UsageException {
            for (HostList.Entry entry : turn < WHOLE_HOST || ranksPerNode > 0 ? hosts.merged() : hosts.entries()) {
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
                    throw new UsageException("rank " + dealt + " has no place: every host has its max_slots");
                } else if (isAtItsCap(entry)) {
                    dealtInTurn = 0;
                    continue;
                }
                dealtInTurn = entry.slots() == 1 ? 0 : (dealtInTurn + 1) % turn;
                if (dealtInTurn > 0) {
                    free.addFirst(withSlots(entry, entry.slots() - 1));
                } else if (entry.slots() > 1) {
                    free.addLast(withSlots(entry, entry.slots() - 1));
                }
                return entry.host();
            }
        }

        private boolean isAtItsCap(HostList.Entry entry) {
            Share share = shares.get(entry.host().key());
            return share != null
                    && share.dealt >= caps.getOrDefault(entry.host().key(), Integer.MAX_VALUE);
        }

        private static HostList.Entry withSlots(HostList.Entry entry, int slots) {
            return new HostList.Entry(entry.host(), slots, entry.maxSlots());
        }
    }
}
