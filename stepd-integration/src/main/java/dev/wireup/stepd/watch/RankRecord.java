package dev.wireup.stepd.watch;

import dev.wireup.agent.step.Exit;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;
import java.util.Set;

/**
 * The record of a rank that has ended. Times are nanoseconds, of its node's clock until the root has shifted them to
 * its own.
 *
 * @param cpuMicros -1 if the embedder does not know, as is {@code peakKibibytes}
 * @param endedByUs whether the job was being ended already, and the rank did not crash
 */
public record RankRecord(
        int step,
        int rank,
        String host,
        int exitCode,
        int signal,
        long cpuMicros,
        long peakKibibytes,
        List<Event> events,
        boolean endedByUs) {
    /** SIGILL, TRAP, ABRT, BUS, FPE, SEGV and SYS, which no launcher sends. */
    private static final Set<Integer> CRASHES = Set.of(4, 5, 6, 7, 8, 11, 31);

    /** Named launch, init, fence, finalize or exit. Only a launch and a fence take time. */
    public record Event(String name, long from, long to) {}

    static RankRecord read(PayloadReader in) {
        return new RankRecord(
                in.number(),
                in.number(),
                in.text(),
                in.number(),
                in.number(),
                in.wide(),
                in.wide(),
                in.list(() -> new Event(in.text(), in.wide(), in.wide())),
                false);
    }

    /** For one that came while the job was being ended. */
    RankRecord whileEnding() {
        boolean crashed = CRASHES.contains(signal == 0 ? Exit.signalIn(exitCode) : signal);
        return new RankRecord(step, rank, host, exitCode, signal, cpuMicros, peakKibibytes, events, !crashed);
    }

    PayloadWriter writeTo(PayloadWriter out) {
        out.number(step).number(rank).text(host);
        out.number(exitCode).number(signal).wide(cpuMicros).wide(peakKibibytes);
        return out.list(
                events, event -> out.text(event.name()).wide(event.from()).wide(event.to()));
    }

    /** With its step's number in the attempt, and its times on another clock. */
    RankRecord shifted(int steps, long nanos) {
        List<Event> moved = events.stream()
                .map(event -> new Event(event.name(), event.from() + nanos, event.to() + nanos))
                .toList();
        return new RankRecord(step + steps, rank, host, exitCode, signal, cpuMicros, peakKibibytes, moved, endedByUs);
    }
}
