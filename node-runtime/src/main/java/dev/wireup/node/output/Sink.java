package dev.wireup.node.output;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A destination of output. It knows whose line it is in the middle of. Its pump's thread only. */
final class Sink {
    private final int id;
    private final int descriptor;
    private final @Nullable Opener opener;
    private final String name;
    private final int pump;
    private final long terminal;
    private long openLine = PumpTarget.NO_STREAM;
    private boolean broken;
    private boolean closed;
    private volatile boolean abandoned;

    interface Opener {
        int open() throws SystemError;
    }

    Sink(int id, int descriptor, String name, int pump) {
        this.id = id;
        this.descriptor = descriptor;
        this.name = name;
        this.pump = pump;
        terminal = Terminals.sizeOf(descriptor);
        opener = null;
    }

    /** A file that is opened for each write. */
    Sink(Opener opener, String name, int pump) {
        this.opener = opener;
        this.name = name;
        this.pump = pump;
        id = StreamRoute.BY_NAME;
        descriptor = -1;
        terminal = Terminals.NONE;
        closed = true;
    }

    int id() {
        return id;
    }

    void write(ByteBuffer bytes) throws SystemError {
        int open = opener == null ? descriptor : opener.open();
        try {
            Descriptors.write(open, bytes, () -> abandoned);
        } finally {
            if (opener != null) {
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
        if (!closed) {
            closed = true;
            Descriptors.closeChecked(descriptor);
        }
    }

    int descriptor() {
        return descriptor;
    }

    String name() {
        return name;
    }

    int pump() {
        return pump;
    }

    long terminal() {
        return terminal;
    }

    boolean isTerminal() {
        return terminal != Terminals.NONE;
    }

    boolean isBroken() {
        return broken;
    }

    void markBroken() {
        broken = true;
    }

    /** The key of the stream that wrote last, if that was not the end of a line. */
    long openLine() {
        return openLine;
    }

    void setOpenLine(long streamKey) {
        openLine = streamKey;
    }
}
