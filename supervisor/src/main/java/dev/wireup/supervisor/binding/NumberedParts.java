package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Each rank's sockets and processors as Open MPI's rankfile names them: counted from 0, in the order of the hardware.
 *
 * @param places one with no piece leaves its rank free to use the whole machine
 * @param byRank whether there is a place for each rank of the job, and not for each slot of a machine
 */
public record NumberedParts(List<List<Piece>> places, Level processor, boolean byRank) implements CpuChoice {
    /** Some threads of some processors of some sockets. An empty set is all, and for sockets the machine as one. */
    public record Piece(RangeSet sockets, RangeSet processors, RangeSet threads) {}

    /** Such as {@code 3}, {@code 1:0-2}, {@code 0:*}, {@code 0:0,1;1:0}, {@code S1:C0-2} or {@code S1}. */
    public static List<Piece> parse(String source, String text) throws UsageException {
        var pieces = new ArrayList<Piece>();
        for (String group : text.split(";", -1)) {
            if (group.matches("\\s*[Ss][^:]*")) {
                RangeSet whole = RangeSet.of(CpuLists.numbers(source, group.replaceAll("[Ss]", "")));
                pieces.add(new Piece(whole, RangeSet.EMPTY, RangeSet.EMPTY));
                continue;
            }
            RangeSet sockets = RangeSet.EMPTY;
            for (String item :
                    group.replaceAll("[Ss](?=[\\d-]+:)|[Cc](?=[\\d*])", "").split(",", -1)) {
                String[] numbers = item.split(":", 3);
                if (numbers.length > 1) {
                    sockets = RangeSet.of(CpuLists.numbers(source, numbers[0]));
                }
                pieces.add(new Piece(
                        sockets,
                        numbersOrAll(source, numbers[numbers.length > 1 ? 1 : 0]),
                        numbersOrAll(source, numbers.length > 2 ? numbers[2] : "*")));
            }
        }
        return pieces;
    }

    private static RangeSet numbersOrAll(String source, String text) throws UsageException {
        return text.strip().equals("*") ? RangeSet.EMPTY : RangeSet.of(CpuLists.numbers(source, text));
    }

    @Override
    public List<BitSet> cpusOf(Topology topology, List<Integer> slots, RangeSet ranks) throws IOException {
        var all = new ArrayList<BitSet>();
        for (int index : byRank ? ranks.toBits().stream().boxed().toList() : slots) {
            List<Piece> place = places.get(index % places.size());
            BitSet cpus = place.isEmpty() ? topology.allowed() : new BitSet();
            for (Piece piece : place) {
                add(piece, topology, cpus);
            }
            all.add(cpus);
        }
        return all;
    }

    private void add(Piece piece, Topology topology, BitSet cpus) throws IOException {
        boolean whole = piece.sockets().isEmpty();
        Level outer = whole ? Level.MACHINE : Level.SOCKET;
        for (BitSet socket : pick(topology.parts(outer), piece.sockets(), outer, "")) {
            String where = whole ? "" : " of a socket";
            for (BitSet each : pick(topology.parts(processor, socket), piece.processors(), processor, where)) {
                pick(topology.parts(Level.HWTHREAD, each), piece.threads(), Level.HWTHREAD, " of a core")
                        .forEach(cpus::or);
            }
        }
    }

    private static List<BitSet> pick(List<BitSet> parts, RangeSet numbers, Level level, String where)
            throws IOException {
        return numbers.isEmpty() ? parts : Scope.pick(parts, numbers, level, where);
    }

    @Override
    public void writeTo(PayloadWriter out) {
        out.text("numbered")
                .list(
                        places,
                        place -> out.list(
                                place,
                                piece -> out.ranges(piece.sockets())
                                        .ranges(piece.processors())
                                        .ranges(piece.threads())));
        out.choice(processor).flag(byRank);
    }

    static NumberedParts read(PayloadReader in) {
        return new NumberedParts(
                in.list(() -> in.list(() -> new Piece(in.ranges(), in.ranges(), in.ranges()))),
                in.choice(Level.values()),
                in.flag());
    }
}
