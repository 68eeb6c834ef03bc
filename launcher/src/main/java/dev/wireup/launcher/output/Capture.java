package dev.wireup.launcher.output;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.posix.Descriptors;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.posix.Terminals;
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

    Capture(BiFunction<Integer, Meter, Outlet> outlets) throws SystemError {
        for (int index = 0; index < PUMPS; index++) {
            pumps.add(new Pump(outlets.apply(index, meters.get(index))));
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
    public boolean connect(List<Tap> taps, Stdout stdout, Map<Integer, Integer> descriptors) throws IOException {
        for (Tap tap : taps) {
            int writing = pumps.get(tap.pump()).add(tap, open(tap, tap.stream() == 2 ? Stdout.LIKE_OURS : stdout));
            descriptors.put(tap.stream() == Tap.BOTH ? 1 : tap.stream(), writing);
            descriptors.putIfAbsent(2, writing);
        }
        return Terminals.sizeOf(requireNonNull(descriptors.get(1))) != Terminals.NONE;
    }

    private static Descriptors.Ends open(Tap tap, Stdout wanted) throws IOException {
        boolean ofUser = tap.terminal() != Terminals.NONE;
        if (wanted == Stdout.PIPE || (wanted == Stdout.LIKE_OURS && !ofUser)) {
            return Descriptors.pipe();
        }
        try {
            return Terminals.open(ofUser ? tap.terminal() : Terminals.SIZELESS);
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
