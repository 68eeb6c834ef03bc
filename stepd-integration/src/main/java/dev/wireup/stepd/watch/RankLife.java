package dev.wireup.stepd.watch;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;

/**
 * The record of a rank that has ended. Times are nanoseconds, of its node's clock until the root has shifted them to
 * its own.
 *
 * @param cpuMicros -1 if the host does not know, as is {@code peakKibibytes}
 * @param endedByUs whether the job was being ended already
 */
public record RankLife(
        int step,
        int rank,
        String host,
        int exitCode,
        int signal,
        long cpuMicros,
        long peakKibibytes,
        List<Event> events,
        boolean endedByUs) {
    /** Named launch, init, fence, finalize or exit. Only a launch and a fence take time. */
    public record Event(String name, long from, long to) {}

    static RankLife read(PayloadReader in, int step, String host, boolean endedByUs) {
        return new RankLife(
                step,
                in.number(),
                host,
                in.number(),
                in.number(),
                in.wide(),
                in.wide(),
                in.list(() -> new Event(in.text(), in.wide(), in.wide())),
                endedByUs);
    }

    PayloadWriter writeTo(PayloadWriter out) {
        out.number(rank).number(exitCode).number(signal).wide(cpuMicros).wide(peakKibibytes);
        return out.list(
                events, event -> out.text(event.name()).wide(event.from()).wide(event.to()));
    }

    RankLife shifted(long nanos) {
        List<Event> moved = events.stream()
                .map(event -> new Event(event.name(), event.from() + nanos, event.to() + nanos))
                .toList();
        return new RankLife(step, rank, host, exitCode, signal, cpuMicros, peakKibibytes, moved, endedByUs);
    }
}
