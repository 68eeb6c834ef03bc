package dev.wireup.stepd.watch;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.Map;

/** What a {@link RankStateCollector} and the nodes say to each other. A change needs a new version of the tree. */
public sealed interface WatchMessage {
    /** Those that carry nothing. */
    enum Simple implements WatchMessage {
        /** Up: records will come, whose times need this node's clock. */
        RECORDING,
        /** Up: the batch system is ending the job. */
        CANCELLED,
        /** Down: nothing more is wanted of the ranks. */
        STEPS_ENDED,
        /** A question down, for a {@link Clock}. */
        READ_CLOCK
    }

    /** Up: what may explain a rank's failure. */
    record Hint(int step, int rank, String text) implements WatchMessage {}

    /** Up: a request or a reply. */
    record Trace(int step, int rank, String text) implements WatchMessage {}

    /** Up: a rank has ended. */
    record Ended(RankRecord rankRecord) implements WatchMessage {}

    /** A question down, for {@link Ranks}. */
    record ListRanks(int step, boolean withMemory) implements WatchMessage {}

    /** A question down, for {@link StackTraces}. */
    record ReadStacks(int step, RangeSet ranks) implements WatchMessage {}

    /** The node's {@code nanoTime}. */
    record Clock(long nanos) implements WatchMessage {}

    /** The memory is the PSS of those that run, if that was asked for. */
    record Ranks(boolean meetingInInit, List<RankView> views, long kibibytes) implements WatchMessage {}

    /** Of the ranks that still run. */
    record StackTraces(List<Map.Entry<Integer, String>> byRank) implements WatchMessage {}

    default byte[] encode() {
        var out = new PayloadWriter();
        if (this instanceof Simple simple) {
            out.text("simple").choice(simple);
        } else if (this instanceof Hint hint) {
            out.text("hint").number(hint.step).number(hint.rank).text(hint.text);
        } else if (this instanceof Trace trace) {
            out.text("trace").number(trace.step).number(trace.rank).text(trace.text);
        } else if (this instanceof Ended ended) {
            ended.rankRecord.writeTo(out.text("ended"));
        } else if (this instanceof ListRanks list) {
            out.text("list").number(list.step).flag(list.withMemory);
        } else if (this instanceof ReadStacks read) {
            out.text("read").number(read.step).ranges(read.ranks);
        } else if (this instanceof Clock clock) {
            out.text("clock").wide(clock.nanos);
        } else if (this instanceof Ranks ranks) {
            out.text("ranks").flag(ranks.meetingInInit);
            out.list(ranks.views, view -> view.writeTo(out)).wide(ranks.kibibytes);
        } else if (this instanceof StackTraces stacks) {
            out.text("stacks")
                    .list(stacks.byRank, each -> out.number(each.getKey()).text(each.getValue()));
        }
        return out.toBytes();
    }

    static WatchMessage decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return switch (in.text()) {
            case "simple" -> in.choice(Simple.values());
            case "hint" -> new Hint(in.number(), in.number(), in.text());
            case "trace" -> new Trace(in.number(), in.number(), in.text());
            case "ended" -> new Ended(RankRecord.read(in));
            case "list" -> new ListRanks(in.number(), in.flag());
            case "read" -> new ReadStacks(in.number(), in.ranges());
            case "clock" -> new Clock(in.wide());
            case "ranks" -> new Ranks(in.flag(), in.list(() -> RankView.read(in)), in.wide());
            case "stacks" -> new StackTraces(in.list(() -> Map.entry(in.number(), in.text())));
            default -> throw new MalformedFrame("it sent an unknown message");
        };
    }
}
