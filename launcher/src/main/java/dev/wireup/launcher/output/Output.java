package dev.wireup.launcher.output;

import dev.wireup.launcher.cli.FilePattern;
import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.SystemError;
import dev.wireup.stepd.posix.Terminals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A job's output. Our stdout and our stderr have a pump each, so that a paused reader of one does not hold up the
 * other. Destinations that are the same file are one sink, so that their lines cannot cut into each other.
 */
public final class Output {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;

    /** Long enough to join the pieces of one print statement, and too short to notice in a prompt. */
    private static final Duration PLAIN_PATIENCE = Duration.ofMillis(50);

    private static final Duration LABELLED_TERMINAL_PATIENCE = Duration.ofSeconds(1);
    private static final Duration UNTIL_IT_ENDS = Duration.ofDays(36_500);

    private final JobSpec.Streams streams;
    private final int ranks;
    private final Listener listener;
    private final Pump stdoutPump;
    private final Pump stderrPump;
    private final Map<Object, Sink> sinksByFile = new HashMap<>();
    private final List<Sink> files = new ArrayList<>();
    private final List<Sink> stdoutSinks = new ArrayList<>();
    private final List<Sink> stderrSinks = new ArrayList<>();
    private final Sink stderr;

    /** How much has been written so far, and how long that took, which is mostly waiting for the reader. */
    public record Progress(long bytes, long writingNanos) {}

    /** Called on a pump's thread. */
    public interface Listener {
        void onWriteFailed(String destination, SystemError error);

        /** Nothing has been lost yet, but the next write there will fail. */
        void onReaderGone(String destination);
    }

    /** Creates the files that the patterns name, relative to the descriptor {@code directory}. */
    public Output(JobSpec.Streams streams, int ranks, String host, int directory, Listener listener)
            throws IOException {
        this.streams = streams;
        this.ranks = ranks;
        this.listener = listener;
        stdoutPump = new Pump(listener);
        stderrPump = new Pump(listener);
        Sink stdout = sinkFor(STDOUT, "stdout", stdoutPump);
        stderr = sinkFor(STDERR, "stderr", stderrPump);
        long now = System.currentTimeMillis() / 1000;
        for (int rank = 0; rank < ranks; rank++) {
            Optional<FilePattern> out = streams.stdoutFiles();
            Optional<FilePattern> err = streams.stderrFiles();
            stdoutSinks.add(out.isEmpty() ? stdout : create(directory, out.get().expand(rank, host, now), stdoutPump));
            stderrSinks.add(err.isEmpty() ? stderr : create(directory, err.get().expand(rank, host, now), stderrPump));
        }
    }

    /** Empties the files only now, so that a launch that is refused does not. */
    public void start() throws SystemError {
        for (Sink file : files) {
            Descriptors.truncate(file.descriptor());
        }
        stdoutPump.start("wireup-stdout");
        stderrPump.start("wireup-stderr");
    }

    public Progress progress() {
        Progress out = stdoutPump.writer().progress();
        Progress err = stderrPump.writer().progress();
        return new Progress(out.bytes() + err.bytes(), out.writingNanos() + err.writingNanos());
    }

    /** How many descriptors stay open for the sources of all ranks. */
    public int descriptorsNeeded() {
        int count = 0;
        for (int rank = 0; rank < ranks; rank++) {
            count += hasOneSource(rank) ? 1 : 2;
        }
        return count;
    }

    /** Adds a rank's descriptors 1 and 2 to {@code descriptors}. The caller closes them once the rank has them. */
    public void connect(int rank, Map<Integer, Integer> descriptors) throws SystemError {
        int out = openSource(rank, stdoutSinks.get(rank));
        descriptors.put(STDOUT, out);
        descriptors.put(STDERR, hasOneSource(rank) ? out : openSource(rank, stderrSinks.get(rank)));
    }

    /** Writes a message of ours to stderr, after the ranks' last words there. */
    public void announce(String message) {
        stderr.pump().announce(stderr, message);
    }

    /** When the ranks have gone: writes what they left and closes the files. {@code done} runs on a pump's thread. */
    public void drain(Runnable done) {
        Runnable closeFiles = afterBoth(() -> {
            for (Sink file : files) {
                try {
                    Descriptors.closeChecked(file.descriptor());
                } catch (SystemError e) {
                    listener.onWriteFailed(file.name(), e);
                }
            }
            done.run();
        });
        stdoutPump.drainAll(closeFiles);
        stderrPump.drainAll(closeFiles);
    }

    /** Ends the pumps. {@code done} runs when our own messages are out. */
    public void stop(Runnable done) {
        stdoutPump.stop(stderr.pump() == stdoutPump ? done : () -> {});
        stderrPump.stop(stderr.pump() == stderrPump ? done : () -> {});
    }

    /** One keeps a rank's two streams in order, as in a shell. Labels need two, or one could cut the other's line. */
    private boolean hasOneSource(int rank) {
        return stdoutSinks.get(rank) == stderrSinks.get(rank) && !streams.labelled();
    }

    private static Runnable afterBoth(Runnable action) {
        var first = new AtomicBoolean(true);
        return () -> {
            if (!first.getAndSet(false)) {
                action.run();
            }
        };
    }

    private int openSource(int rank, Sink sink) throws SystemError {
        Descriptors.Ends ends = sink.isTerminal() ? Terminals.openLike(sink.descriptor()) : Descriptors.pipe();
        sink.pump().add(new Source(ends.reading(), sink, streams.labelled() ? "[" + rank + "] " : "", patience(sink)));
        return ends.writing();
    }

    private Duration patience(Sink sink) {
        if (ranks == 1 && (hasOneSource(0) || stdoutSinks.get(0) != stderrSinks.get(0))) {
            return Duration.ZERO;
        } else if (!streams.labelled()) {
            return PLAIN_PATIENCE;
        }
        return sink.isTerminal() ? LABELLED_TERMINAL_PATIENCE : UNTIL_IT_ENDS;
    }

    private Sink create(int directory, String path, Pump pump) throws IOException {
        String name = ByteStrings.readable(path);
        int descriptor;
        try {
            descriptor = Descriptors.create(directory, path);
        } catch (SystemError e) {
            throw new IOException("cannot create " + name + ": " + e.getMessage(), e);
        }
        Sink sink = sinkFor(descriptor, name, pump);
        if (sink.descriptor() == descriptor) {
            files.add(sink);
        } else {
            Descriptors.close(descriptor);
        }
        return sink;
    }

    private Sink sinkFor(int descriptor, String name, Pump pump) throws IOException {
        Object file = Files.readAttributes(Path.of("/proc/self/fd/" + descriptor), BasicFileAttributes.class)
                .fileKey();
        Sink sink = sinksByFile.get(file);
        if (sink == null) {
            sink = new Sink(descriptor, name, pump);
            sinksByFile.put(file, sink);
        }
        return sink;
    }
}
