package dev.wireup.node.output;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;

/**
 * Reads the streams of this machine's ranks. There are two pumps, so that a paused reader of the job's stdout does not
 * hold up its stderr. Any thread may call it.
 */
public final class Capture {
    static final int PUMPS = 2;

    private final List<Meter> meters = List.of(new Meter(), new Meter());
    private final List<Pump> pumps = new ArrayList<>();

    /** How much has been passed on so far, and how long that took, which is mostly waiting for the reader. */
    public record Progress(long bytes, long writingNanos) {}

    /** What a rank's stdout is to be. */
    public enum Stdout {
        /** A terminal where the user has one. */
        LIKE_OURS,
        PIPE,
        TERMINAL,
        /** A machine may have no more of them, or none at all. */
        TERMINAL_IF_POSSIBLE
    }

    Capture(BiFunction<Integer, Meter, PumpTarget> targets) throws SystemError {
        for (int index = 0; index < PUMPS; index++) {
            pumps.add(new Pump(targets.apply(index, meters.get(index))));
        }
    }

    public void start() {
        pumps.forEach(Pump::start);
    }

    public Progress progress() {
        Progress out = meters.get(0).progress();
        Progress err = meters.get(1).progress();
        return new Progress(out.bytes() + err.bytes(), out.writingNanos() + err.writingNanos());
    }

    /**
     * Adds a rank's descriptors 1 and 2 to {@code descriptors}, and returns whether the first is a terminal. The caller
     * closes them once the rank has them.
     */
    public boolean connect(List<StreamRoute> routes, Stdout stdout, Map<Integer, Integer> descriptors)
            throws IOException {
        for (StreamRoute route : routes) {
            int writing =
                    pumps.get(route.pump()).add(route, open(route, route.stream() == 2 ? Stdout.LIKE_OURS : stdout));
            descriptors.put(route.stream() == StreamRoute.BOTH ? 1 : route.stream(), writing);
            descriptors.putIfAbsent(2, writing);
        }
        return Terminals.sizeOf(requireNonNull(descriptors.get(1))) != Terminals.NONE;
    }

    private static Descriptors.Ends open(StreamRoute route, Stdout wanted) throws IOException {
        boolean ofUser = route.terminal() != Terminals.NONE;
        if (wanted == Stdout.PIPE || (wanted == Stdout.LIKE_OURS && !ofUser)) {
            return Descriptors.pipe();
        }
        try {
            return Terminals.open(ofUser ? route.terminal() : Terminals.SIZELESS);
        } catch (SystemError e) {
            if (wanted == Stdout.TERMINAL_IF_POSSIBLE) {
                return Descriptors.pipe();
            }
            throw new IOException("cannot open a pseudo-terminal for its output: " + e.getMessage(), e);
        }
    }

    /** When the ranks have gone: passes on what they left. {@code done} runs on a pump's thread. */
    public void drain(Runnable done) {
        var first = new AtomicBoolean(true);
        for (Pump pump : pumps) {
            pump.drainAll(() -> {
                if (!first.getAndSet(false)) {
                    done.run();
                }
            });
        }
    }

    /** A stream is closed only when all of it has been passed on. */
    boolean hasOpenStreams() {
        return pumps.get(0).hasSources() || pumps.get(1).hasSources();
    }

    /** Ends the pumps when they have done what they were asked before. */
    public void stop() {
        for (Pump pump : pumps) {
            pump.stop();
        }
    }

    /** Returns false if a pump is stuck, and may yet use its descriptors. */
    boolean close() {
        boolean first = pumps.get(0).close();
        return pumps.get(1).close() && first;
    }

    Pump pump(int index) {
        return pumps.get(index);
    }
}
