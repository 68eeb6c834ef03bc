package dev.wireup.stepd.watch;

import dev.wireup.stepd.stacks.Place;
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
        READ_CLOCK,
        /** Down: the held ranks may go on, and no more are to be held. */
        RELEASE,
        /** A question down, for {@link Written}. */
        READ_WRITTEN,
        /** A question down, for the {@link Processes} of step 0. */
        LIST_PROCESSES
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
    record ReadStacks(int step, RangeSet ranks, boolean full) implements WatchMessage {}

    /** A question down, for {@link Places}. */
    record FindPlaces(int step) implements WatchMessage {}

    /** Up: a rank is stopped for a debugger. */
    record Held(RankProcess process) implements WatchMessage {}

    /** Of the ranks that a debugger can attach to. */
    record Processes(List<RankProcess> ranks) implements WatchMessage {}

    /** By the node's ranks, to anywhere. */
    record Written(long bytes) implements WatchMessage {}

    /** Each with the ranks that are there. */
    record Places(List<Map.Entry<Place, RangeSet>> merged) implements WatchMessage {}

    /** The node's {@code nanoTime}. */
    record Clock(long nanos) implements WatchMessage {}

    /** The memory is the PSS of those that run, if that was asked for. */
    record Ranks(boolean meetingInInit, List<RankView> views, long kibibytes) implements WatchMessage {}

    /** Of the ranks that still run. Each has the ranks that share it. */
    record StackTraces(List<Map.Entry<String, RangeSet>> merged) implements WatchMessage {}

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
            out.text("read").number(read.step).ranges(read.ranks).flag(read.full);
        } else if (this instanceof FindPlaces find) {
            out.text("find").number(find.step);
        } else if (this instanceof Held held) {
            held.process.writeTo(out.text("held"));
        } else if (this instanceof Processes processes) {
            out.text("processes").list(processes.ranks, process -> process.writeTo(out));
        } else if (this instanceof Written written) {
            out.text("written").wide(written.bytes);
        } else if (this instanceof Places places) {
            out.text("places")
                    .list(places.merged, each -> each.getKey().writeTo(out).ranges(each.getValue()));
        } else if (this instanceof Clock clock) {
            out.text("clock").wide(clock.nanos);
        } else if (this instanceof Ranks ranks) {
            out.text("ranks").flag(ranks.meetingInInit);
            out.list(ranks.views, view -> view.writeTo(out)).wide(ranks.kibibytes);
        } else if (this instanceof StackTraces stacks) {
            out.text("stacks")
                    .list(stacks.merged, each -> out.text(each.getKey()).ranges(each.getValue()));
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
            case "read" -> new ReadStacks(in.number(), in.ranges(), in.flag());
            case "find" -> new FindPlaces(in.number());
            case "held" -> new Held(RankProcess.read(in));
            case "processes" -> new Processes(in.list(() -> RankProcess.read(in)));
            case "written" -> new Written(in.wide());
            case "places" -> new Places(in.list(() -> Map.entry(Place.read(in), in.ranges())));
            case "clock" -> new Clock(in.wide());
            case "ranks" -> new Ranks(in.flag(), in.list(() -> RankView.read(in)), in.wide());
            case "stacks" -> new StackTraces(in.list(() -> Map.entry(in.text(), in.ranges())));
            default -> throw new MalformedFrame("it sent an unknown message");
        };
    }
}
