package dev.wireup.launcher.output;

import dev.wireup.stepd.posix.Terminals;

/** A destination of output. It knows whose line it is in the middle of. Its pump's thread only. */
final class Sink {
    private final int descriptor;
    private final String name;
    private final int pump;
    private final long terminal;
    private long openLine = Outlet.NO_TAP;
    private boolean broken;

    Sink(int descriptor, String name, int pump) {
        this.descriptor = descriptor;
        this.name = name;
        this.pump = pump;
        terminal = Terminals.sizeOf(descriptor);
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

    /** The key of the tap that wrote last, if that was not the end of a line. */
    long openLine() {
        return openLine;
    }

    void setOpenLine(long tapKey) {
        openLine = tapKey;
    }
}
