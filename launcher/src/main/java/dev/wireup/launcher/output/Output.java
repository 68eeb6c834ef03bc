package dev.wireup.launcher.output;

import dev.wireup.launcher.cli.FilePattern;
import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.SystemError;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where a job's output ends up, from this machine's ranks or from daemons. Destinations that are the same file are one
 * sink, so that their lines cannot cut into each other.
 */
public final class Output {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;

    /** Long enough to join the pieces of one print statement, and too short to notice in a prompt. */
    private static final Duration PLAIN_PATIENCE = Duration.ofMillis(50);

    private static final Duration LABELLED_TERMINAL_PATIENCE = Duration.ofSeconds(1);
    private static final Duration UNTIL_IT_ENDS = Duration.ofDays(36_500);

    private final JobSpec.Streams streams;
    private final int directory;
    private final Listener listener;
    private final Capture capture;
    private final List<Writer> writers = new ArrayList<>();
    private final Map<Object, Sink> sinksByFile = new HashMap<>();
    private final List<Sink> files = new ArrayList<>();
    private final Sink[] stdoutSinks;
    private final Sink[] stderrSinks;
    private final Sink stderr;

    /** Called on a pump's thread. */
    public interface Listener {
        void onWriteFailed(String destination, SystemError error);

        /** Nothing has been lost yet, but the next write there will fail. */
        void onReaderGone(String destination);
    }

    /** Creates the files that the patterns name, relative to the descriptor {@code directory}. */
    public Output(JobSpec job, int directory, Listener listener) throws IOException {
        this.directory = directory;
        this.listener = listener;
        streams = job.streams();
        stdoutSinks = new Sink[job.work().size()];
        stderrSinks = new Sink[stdoutSinks.length];
        capture = new Capture((pump, meter) -> {
            writers.add(new Writer(tap -> sinkOf(tap.rank(), tap.stream()), meter, listener));
            return writers.get(pump);
        });
        Sink stdout = sinkFor(STDOUT, "stdout", 0);
        stderr = sinkFor(STDERR, "stderr", 1);
        long now = System.currentTimeMillis() / 1000;
        Optional<FilePattern> out = streams.stdoutFiles();
        Optional<FilePattern> err = streams.stderrFiles();
        for (int node = 0; node < job.cluster().nodes().size(); node++) {
            String host = job.cluster().nodes().get(node).host().name();
            RangeSet ranks = job.cluster().nodes().get(node).ranks();
            for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
                stdoutSinks[rank] = out.isEmpty() ? stdout : create(out.get().expand(rank, host, node, now), 0);
                stderrSinks[rank] = err.isEmpty() ? stderr : create(err.get().expand(rank, host, node, now), 1);
            }
        }
    }

    public Capture capture() {
        return capture;
    }

    /** Just before the ranks start. The files are emptied only now, so that a launch that is refused does not. */
    public void open() throws SystemError {
        for (Sink file : files) {
            Descriptors.truncate(file.descriptor());
        }
        var used = new HashSet<>(Arrays.asList(stdoutSinks));
        used.addAll(Arrays.asList(stderrSinks));
        for (Sink sink : used) {
            if (!sink.isTerminal()) {
                capture.pump(sink.pump()).watch(sink.descriptor(), () -> listener.onReaderGone(sink.name()));
            }
        }
    }

    /** For each rank in order. */
    public List<List<Tap>> tapsOf(RangeSet ranks) {
        var taps = new ArrayList<List<Tap>>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            taps.add(hasOneTap(rank) ? List.of(tap(rank, STDOUT)) : List.of(tap(rank, STDOUT), tap(rank, STDERR)));
        }
        return taps;
    }

    /** The pump that our own messages go through. */
    public int messagePump() {
        return stderr.pump();
    }

    /** From any thread: writes what a daemon has sent, and then runs {@code written} on the pump's thread. */
    public void write(Parcel parcel, Runnable written) {
        capture.pump(parcel.pump()).post(() -> {
            Writer writer = writers.get(parcel.pump());
            for (Parcel.Piece piece : parcel.pieces()) {
                writer.add(tap(piece.rank(), piece.stream()), piece.bytes(), 0, piece.bytes().length);
            }
            writer.flush();
            written.run();
        });
    }

    /** Writes a message of ours to stderr, after the ranks' last words there. */
    public void announce(String message) {
        capture.pump(stderr.pump()).flush(() -> writers.get(stderr.pump()).announce(stderr, message));
    }

    /** When the ranks have gone: writes what they left and closes the files. {@code done} runs on a pump's thread. */
    public void drain(Runnable done) {
        capture.drain(() -> {
            for (Sink file : files) {
                try {
                    Descriptors.closeChecked(file.descriptor());
                } catch (SystemError e) {
                    listener.onWriteFailed(file.name(), e);
                }
            }
            done.run();
        });
    }

    /** Ends the pumps. {@code done} runs when our own messages are out. */
    public void stop(Runnable done) {
        capture.pump(stderr.pump()).post(done);
        capture.stop();
    }

    /** One keeps a rank's two streams in order, as in a shell. Labels need two, or one could cut the other's line. */
    private boolean hasOneTap(int rank) {
        return stdoutSinks[rank] == stderrSinks[rank] && !streams.labelled();
    }

    private Sink sinkOf(int rank, int stream) {
        return stream == STDOUT ? stdoutSinks[rank] : stderrSinks[rank];
    }

    private Tap tap(int rank, int stream) {
        Sink sink = sinkOf(rank, stream);
        return new Tap(rank, stream, sink.pump(), streams.labelled(), patience(sink), sink.terminal());
    }

    private Duration patience(Sink sink) {
        if (stdoutSinks.length == 1 && (hasOneTap(0) || stdoutSinks[0] != stderrSinks[0])) {
            return Duration.ZERO;
        } else if (!streams.labelled()) {
            return PLAIN_PATIENCE;
        }
        return sink.isTerminal() ? LABELLED_TERMINAL_PATIENCE : UNTIL_IT_ENDS;
    }

    private Sink create(String path, int pump) throws IOException {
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

    private Sink sinkFor(int descriptor, String name, int pump) throws IOException {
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
