package dev.wireup.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.SystemError;
import java.nio.ByteBuffer;

/** Collects pieces of output into large writes, so that the lines of one read cost one system call. */
final class Writer {
    private static final byte[] NEWLINE = {'\n'};

    private final ByteBuffer staged = ByteBuffer.allocateDirect(2 * Pump.READ_BYTES);
    private final Output.Listener listener;
    private long bytesWritten;
    private long writingNanos;
    private long writingSince;
    private boolean writing;

    Writer(Output.Listener listener) {
        this.listener = listener;
    }

    /** Adds a source's bytes, with its label at the start of each line. */
    void add(Source source, byte[] bytes, int from, int to) {
        Sink sink = source.sink();
        byte[] label = source.label();
        for (int start = from, end; start < to; start = end) {
            end = label.length == 0 ? to : endOfLine(bytes, start, to);
            if (label.length > 0 && sink.openLine() != source) {
                endOpenLine(sink);
                stage(sink, label, 0, label.length);
            }
            stage(sink, bytes, start, end);
            sink.setOpenLine(bytes[end - 1] == '\n' ? null : source);
        }
    }

    /** Writes a message of our own, on a line of its own. */
    void announce(Sink sink, String message) {
        byte[] line = ("wireup: " + message + "\n").getBytes(UTF_8);
        endOpenLine(sink);
        stage(sink, line, 0, line.length);
        flush(sink);
    }

    /** Before turning to another sink. */
    void flush(Sink sink) {
        if (staged.position() > 0 && !sink.isBroken()) {
            startWriting();
            try {
                Descriptors.write(sink.descriptor(), staged.flip());
            } catch (SystemError e) {
                sink.markBroken();
                listener.onWriteFailed(sink.name(), e);
            }
            stopWriting(staged.position());
        }
        staged.clear();
    }

    /** From any thread. */
    synchronized Output.Progress progress() {
        return new Output.Progress(bytesWritten, writingNanos + (writing ? System.nanoTime() - writingSince : 0));
    }

    private synchronized void startWriting() {
        writing = true;
        writingSince = System.nanoTime();
    }

    private synchronized void stopWriting(int bytes) {
        writing = false;
        writingNanos += System.nanoTime() - writingSince;
        bytesWritten += bytes;
    }

    private void endOpenLine(Sink sink) {
        if (sink.openLine() != null) {
            stage(sink, NEWLINE, 0, 1);
            sink.setOpenLine(null);
        }
    }

    private void stage(Sink sink, byte[] bytes, int from, int to) {
        for (int start = from, count; start < to; start += count) {
            if (!staged.hasRemaining()) {
                flush(sink);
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
