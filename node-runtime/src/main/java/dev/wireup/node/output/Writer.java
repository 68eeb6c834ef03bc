package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Labels output and collects it into large writes, so that the lines of one read cost one system call. */
final class Writer implements PumpTarget {
    private static final byte[] ERASE_LINE = {'\r', 0x1B, '[', 'K'};
    private static final byte[] NOTHING = {};
    private static final byte[] NEWLINE = {'\n'};

    private final ByteBuffer staged = DirectBuffers.take();
    private final Destinations destinations;
    private final Labels labels;
    private final Meter meter;
    private final LastLines lastLines;
    private final Output.Listener listener;
    private @Nullable Sink stagedFor;
    private @Nullable Sink showingProgress;

    private boolean rankHasTerminal;
    /** Lines are looked for in an array, which is quicker than in a buffer. */
    private byte[] lines = NOTHING;

    Writer(Destinations destinations, Labels labels, Meter meter, LastLines lastLines, Output.Listener listener) {
        this.lastLines = lastLines;
        this.destinations = destinations;
        this.labels = labels;
        this.meter = meter;
        this.listener = listener;
    }

    @Override
    public void add(StreamRoute route, ByteBuffer bytes) {
        if (!bytes.hasRemaining()) {
            return;
        } else if (route.stream() != 1) {
            lastLines.add(route, bytes);
        }
        byte[] label = route.labelled() ? labels.of(route) : null;
        rankHasTerminal |= route.terminal() != Terminals.NONE;
        Sink copy = destinations.copyOf(route);
        if (copy != null) {
            add(copy, route, label, bytes.duplicate());
        }
        add(destinations.sinkOf(route), route, label, bytes);
    }

    private void add(Sink sink, StreamRoute route, byte @Nullable [] label, ByteBuffer bytes) {
        int count = bytes.remaining();
        if (label != null) {
            lines = count <= lines.length
                    ? lines
                    : new byte[Math.max(count, Math.min(Pump.WIDE_PIPE_BYTES, 2 * count))];
            bytes.get(lines, 0, count);
            addLines(sink, route, label, lines, count);
            // A line that was held may be far longer than any read.
            lines = lines.length > Pump.WIDE_PIPE_BYTES ? NOTHING : lines;
            return;
        }
        sink.openLine = bytes.get(bytes.limit() - 1) == '\n' ? NO_STREAM : route.key();
        if (bytes.isDirect() && staged.position() == 0 && sink != showingProgress) {
            write(sink, bytes);
            return;
        }
        while (bytes.hasRemaining()) {
            int fitting = roomFor(sink, bytes.remaining());
            staged.put(bytes.slice(bytes.position(), fitting));
            bytes.position(bytes.position() + fitting);
        }
    }

    private void addLines(Sink sink, StreamRoute route, byte[] label, byte[] bytes, int count) {
        for (int start = 0, end; start < count; start = end) {
            end = endOfLine(bytes, start, count);
            if (labels.areXml()) {
                byte[] element = XmlLines.element(route, label, bytes, start, end);
                stage(sink, element, 0, element.length);
                continue;
            } else if (sink.openLine != route.key()) {
                endOpenLine(sink);
                stage(sink, label, 0, label.length);
            }
            stage(sink, bytes, start, end);
            sink.openLine = bytes[end - 1] == '\n' ? NO_STREAM : route.key();
        }
    }

    /** Not once a rank has written to the terminal: it may be a debugger, whose user types there. */
    void showProgress(Sink sink, String text) {
        if (sink.openLine == NO_STREAM && !rankHasTerminal) {
            byte[] line = (text.isEmpty() ? "" : "wireup: " + text).getBytes(UTF_8);
            stage(sink, line, 0, line.length);
            showingProgress = text.isEmpty() ? null : sink;
            flush();
        }
    }

    void writeLines(Sink sink, byte[] lines) {
        endOpenLine(sink);
        stage(sink, lines, 0, lines.length);
        flush();
    }

    @Override
    public void flush() {
        if (staged.position() > 0 && stagedFor != null) {
            write(stagedFor, staged.flip());
        }
        staged.clear();
    }

    private void write(Sink sink, ByteBuffer bytes) {
        if (!sink.broken) {
            int before = bytes.remaining();
            meter.startWriting();
            try {
                sink.write(bytes);
            } catch (SystemError e) {
                sink.broken = true;
                listener.onWriteFailed(sink.name, e);
            }
            meter.stopWriting(before - bytes.remaining());
        }
    }

    @Override
    public boolean takesFloods() {
        return true;
    }

    @Override
    public boolean isInLineOf(StreamRoute route) {
        return destinations.sinkOf(route).openLine == route.key();
    }

    @Override
    public boolean isBroken(StreamRoute route) {
        return destinations.sinkOf(route).broken;
    }

    @Override
    public void close() {
        DirectBuffers.give(staged);
    }

    private void endOpenLine(Sink sink) {
        if (sink.openLine != NO_STREAM) {
            stage(sink, NEWLINE, 0, 1);
            sink.openLine = NO_STREAM;
        }
    }

    private void stage(Sink sink, byte[] bytes, int from, int to) {
        int start = from;
        // Even no bytes erase the line of progress.
        do {
            int count = roomFor(sink, to - start);
            staged.put(bytes, start, count);
            start += count;
        } while (start < to);
    }

    /** Returns how many of so many bytes can be staged now. */
    private int roomFor(Sink sink, int wanted) {
        if (sink == showingProgress) {
            showingProgress = null;
            stage(sink, ERASE_LINE, 0, ERASE_LINE.length);
        }
        if (!staged.hasRemaining() || sink != stagedFor) {
            flush();
            stagedFor = sink;
        }
        return Math.min(wanted, staged.remaining());
    }

    private static int endOfLine(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to - 1 && bytes[at] != '\n') {
            at++;
        }
        return at + 1;
    }
}
