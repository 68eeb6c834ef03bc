package dev.wireup.node.output;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import dev.wireup.protocol.ByteStrings;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A destination of output. It knows whose line it is in the middle of. Its pump's thread only. */
final class Sink {
    final int id;
    final String name;
    final int pump;
    final long terminal;

    /** For a file that is opened for each write, that of the directory where its path starts. */
    final int descriptor;

    /** The key of the stream that wrote last, if that was not the end of a line. */
    long openLine = PumpTarget.NO_STREAM;

    boolean broken;
    private final @Nullable String path;
    private long bytesWritten;
    private boolean closed;
    private volatile boolean abandoned;

    private Sink(int id, int descriptor, @Nullable String path, String name, int pump) {
        this.id = id;
        this.descriptor = descriptor;
        this.path = path;
        this.name = name;
        this.pump = pump;
        terminal = path == null ? Terminals.sizeOf(descriptor) : Terminals.NONE;
    }

    /** Takes the descriptor. */
    static Sink held(int id, int descriptor, String name, int pump) {
        return new Sink(id, descriptor, null, name, pump);
    }

    /** A file that is opened for each write. */
    static Sink byName(int directory, String path, int pump) {
        return new Sink(StreamRoute.BY_NAME, directory, path, ByteStrings.readable(path), pump);
    }

    void write(ByteBuffer bytes) throws SystemError {
        if (path == null && bytesWritten <= Pump.FLOOD_BYTES && bytesWritten + bytes.remaining() > Pump.FLOOD_BYTES) {
            Descriptors.widenPipe(descriptor, Pump.WIDE_PIPE_BYTES);
        }
        bytesWritten += bytes.remaining();
        int open = path == null ? descriptor : Descriptors.append(descriptor, path);
        try {
            Descriptors.write(open, bytes, () -> abandoned);
        } finally {
            if (path != null) {
                Descriptors.closeChecked(open);
            }
        }
    }

    /** From any thread: what is written from now on is dropped. */
    void abandon() {
        abandoned = true;
    }

    /** Harmless twice. */
    void close() throws SystemError {
        if (path == null && !closed) {
            closed = true;
            Descriptors.closeChecked(descriptor);
        }
    }

    boolean isTerminal() {
        return terminal != Terminals.NONE;
    }
}
