package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.context.JobContext;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Backlog;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.SpareArrays;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides how each stream of each rank is read, and writes what comes from this machine's ranks or from daemons. */
public final class Output implements JobOutput {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;

    /** Too short to notice in a prompt. */
    private static final Duration PLAIN_TERMINAL_PATIENCE = Duration.ofMillis(50);

    /** Long enough to join the pieces of one print statement, even on a machine with more ranks than cores. */
    private static final Duration PLAIN_PATIENCE = Duration.ofMillis(500);

    private static final Duration LABELLED_TERMINAL_PATIENCE = Duration.ofSeconds(1);
    private static final Duration UNTIL_IT_ENDS = Duration.ofDays(36_500);

    private final Backlog backlog = new Backlog();
    private final JobSpec job;
    private final JobSpec.Streams streams;
    private final Labels labels;
    private final Destinations destinations;
    private final Listener listener;
    private final LastLines lastLines = new LastLines();
    private final Capture capture;
    private final List<Writer> writers = new ArrayList<>();
    private final Sink stdout;
    private final Sink stderr;
    private @Nullable Sink xmlDocument;
    private Supplier<String> summary = () -> "";

    /** Called on a pump's thread. */
    public interface Listener {
        void onWriteFailed(String destination, SystemError error);

        /** Nothing has been lost yet, but the next write there will fail. */
        void onReaderGone(String destination);
    }

    /** Creates the files that the patterns name, relative to the caller's directory. */
    public Output(JobSpec job, JobContext context, Listener listener) throws IOException {
        this.listener = listener;
        this.job = job;
        streams = job.streams();
        labels = new Labels(job);
        destinations = new Destinations(job, context);
        stdout = destinations.stdout;
        stderr = destinations.stderr;
        try {
            capture = new Capture((pump, meter) -> {
                writers.add(new Writer(destinations, labels, meter, lastLines, listener));
                return writers.get(pump);
            });
        } catch (SystemError e) {
            destinations.closeQuietly();
            throw e;
        }
        context.cleanup().atEnd(this::close);
        if (streams.hasFiles()) {
            for (int node = 0; node < job.cluster().nodes().size(); node++) {
                routesOf(0, node, job.cluster().nodes().get(node).ranks());
            }
        }
    }

    public Capture capture() {
        return capture;
    }

    /** What follows the ranks' output on stdout. It is asked for once they have gone. */
    public void endWith(Supplier<String> lines) {
        summary = lines;
    }

    /** Just before the ranks start. The files are emptied only now, so that a launch that is refused does not. */
    public void open() throws SystemError {
        destinations.begin();
        if (labels.areXml()) {
            xmlDocument = destinations.firstStdout();
            write(xmlDocument, XmlLines.OPENING.getBytes(UTF_8));
        }
        for (Sink sink : destinations.used()) {
            if (!sink.isTerminal()) {
                capture.pump(sink.pump).watch(sink.descriptor, () -> listener.onReaderGone(sink.name));
            }
        }
    }

    /** For each rank in order. Creates the files that they need. */
    public List<List<StreamRoute>> routesOf(int step, int node, RangeSet ranks) throws IOException {
        var routes = new ArrayList<List<StreamRoute>>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            List<Destinations.Target> targets = destinations.prepare(step, rank, node);
            boolean same = targets.get(0).isSameFileAs(targets.get(1));
            // One pipe keeps a rank's two streams in order, as in a shell. With labels, one could cut the other's line.
            boolean onePipe = streams.merged()
                    || (same && !labels.areWanted() && streams.folder().isEmpty());
            boolean alone = step == 0 && job.launch().size() == 1 && (onePipe || !same);
            var ofRank = new ArrayList<StreamRoute>();
            for (int stream : onePipe ? List.of(StreamRoute.BOTH) : List.of(STDOUT, STDERR)) {
                Destinations.Target target = targets.get(stream == STDERR ? 1 : 0);
                Duration patience =
                        alone || streams.raw() ? Duration.ZERO : patience(target.terminal() != Terminals.NONE);
                ofRank.add(new StreamRoute(
                        step,
                        rank,
                        node,
                        stream,
                        target.sink(),
                        target.pump(),
                        labels.areWanted(),
                        patience,
                        target.terminal()));
            }
            routes.add(ofRank);
        }
        return routes;
    }

    /** The pump that our own messages go through. */
    public int messagePump() {
        return stderr.pump;
    }

    /** From any thread: writes what a daemon has sent, and then runs {@code credit} if the batch asks for any. */
    public void write(OutputBatch batch, Runnable credit) {
        capture.pump(batch.pump()).post(() -> {
            Writer writer = writers.get(batch.pump());
            for (OutputBatch.Piece piece : batch.pieces()) {
                writer.add(piece.route(), piece.bytes());
            }
            writer.flush();
            SpareArrays.RECEIVED.give(batch.room());
            if (batch.credit() > 0) {
                credit.run();
            }
        });
    }

    /** The message is made on the pump's thread. */
    @Override
    public void announce(Supplier<String> message) {
        capture.pump(stderr.pump).flush(() -> writers.get(stderr.pump).writeLines(stderr, lineOf(message.get())));
    }

    @Override
    public void trace(String line) {
        write(stderr, lineOf(line));
    }

    private static byte[] lineOf(String message) {
        return ("wireup: " + message + "\n").getBytes(UTF_8);
    }

    public boolean isStderrATerminal() {
        return stderr.isTerminal();
    }

    /** A line that the next output, or an empty text, erases. */
    public void showProgress(String text) {
        capture.pump(stderr.pump).post(() -> writers.get(stderr.pump).showProgress(stderr, text));
    }

    @Override
    public void forgetLastLines() {
        // After any message that is waiting to be made from them.
        capture.pump(stderr.pump).flush(lastLines::clear);
    }

    @Override
    public OptionalLong bytesPassed() {
        return OptionalLong.of(capture.progress().bytes());
    }

    /** Of its stderr, or of both its streams where they are one. */
    @Override
    public List<String> lastLinesOf(int step, int rank) {
        return lastLines.of(step, rank);
    }

    @Override
    public void print(boolean toStderr, String text) {
        write(toStderr ? stderr : stdout, (text.endsWith("\n") ? text : text + "\n").getBytes(ISO_8859_1));
    }

    /** No pipe slows the ranks that cause these lines, so a reader that stays away ends the job. */
    private void write(Sink sink, byte[] lines) {
        if (!backlog.admit(lines, () -> listener.onWriteFailed(sink.name, new SystemError(SystemError.ENOBUFS)))) {
            return;
        }
        capture.pump(sink.pump).post(() -> {
            writers.get(sink.pump).writeLines(sink, lines);
            backlog.release(lines);
        });
    }

    /** It closes the files too. */
    @Override
    public void drain(Runnable done) {
        Sink xml = xmlDocument;
        String last = summary.get();
        Runnable close = () -> {
            for (Sink file : destinations.heldFiles()) {
                try {
                    file.close();
                } catch (SystemError e) {
                    listener.onWriteFailed(file.name, e);
                }
            }
            done.run();
        };
        capture.drain(() -> writeThen(
                xml == null ? stdout : xml, xml == null ? "" : XmlLines.CLOSING, () -> writeThen(stdout, last, close)));
    }

    private void writeThen(Sink sink, String lines, Runnable next) {
        if (lines.isEmpty()) {
            next.run();
            return;
        }
        capture.pump(sink.pump).post(() -> {
            writers.get(sink.pump).writeLines(sink, lines.getBytes(UTF_8));
            next.run();
        });
    }

    @Override
    public void stop(Runnable done) {
        if (stderr.isTerminal()) {
            showProgress("");
        }
        capture.pump(stderr.pump).post(done);
        capture.stop();
    }

    /** Drops what nobody has read, so that a pool is left with no thread or descriptor of the job's. */
    private void close() {
        destinations.abandon();
        if (capture.close()) {
            destinations.closeQuietly();
        }
    }

    private Duration patience(boolean onTerminal) {
        if (labels.areWanted()) {
            return onTerminal ? LABELLED_TERMINAL_PATIENCE : UNTIL_IT_ENDS;
        }
        return onTerminal ? PLAIN_TERMINAL_PATIENCE : PLAIN_PATIENCE;
    }
}
