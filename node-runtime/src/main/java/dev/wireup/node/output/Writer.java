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

    Writer(Destinations destinations, Labels labels, Meter meter, LastLines lastLines, Output.Listener listener) {
        this.lastLines = lastLines;
        this.destinations = destinations;
        this.labels = labels;
        this.meter = meter;
        this.listener = listener;
    }

    @Override
    public void add(StreamRoute route, byte[] bytes, int from, int to) {
        if (route.stream() != 1 && from < to) {
            lastLines.add(route, bytes, from, to);
        }
        byte[] label = route.labelled() ? labels.of(route) : null;
        rankHasTerminal |= route.terminal() != Terminals.NONE && from < to;
        Sink copy = destinations.copyOf(route);
        if (copy != null) {
            add(copy, route, label, bytes, from, to);
        }
        add(destinations.sinkOf(route), route, label, bytes, from, to);
    }

    private void add(Sink sink, StreamRoute route, byte @Nullable [] label, byte[] bytes, int from, int to) {
        for (int start = from, end; start < to; start = end) {
            end = label == null ? to : endOfLine(bytes, start, to);
            if (label != null && labels.areXml()) {
                byte[] element = XmlLines.element(route, label, bytes, start, end);
                stage(sink, element, 0, element.length);
                continue;
            } else if (label != null && sink.openLine != route.key()) {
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
        Sink sink = stagedFor;
        if (staged.position() > 0 && sink != null && !sink.broken) {
            meter.startWriting();
            try {
                sink.write(staged.flip());
            } catch (SystemError e) {
                sink.broken = true;
                listener.onWriteFailed(sink.name, e);
            }
            meter.stopWriting(staged.position());
        }
        staged.clear();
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
        if (sink == showingProgress) {
            showingProgress = null;
            stage(sink, ERASE_LINE, 0, ERASE_LINE.length);
        }
        for (int start = from, count; start < to; start += count) {
            if (!staged.hasRemaining() || sink != stagedFor) {
                flush();
                stagedFor = sink;
            }
            count = Math.min(to - start, staged.remaining());
            staged.put(bytes, start, count);
        }
    }

    private static int endOfLine(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to - 1 && bytes[at] != '\n') {
            at++;
        }
        return at + 1;
    }
}
