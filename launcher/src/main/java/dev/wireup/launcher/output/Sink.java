package dev.wireup.launcher.output;

import dev.wireup.stepd.posix.Terminals;
import org.jspecify.annotations.Nullable;

/** A destination of output. It knows whose line it is in the middle of. Its pump's thread only. */
final class Sink {
    private final int descriptor;
    private final String name;
    private final Pump pump;
    private final boolean terminal;
    private @Nullable Source openLine;
    private boolean broken;

    Sink(int descriptor, String name, Pump pump) {
        this.descriptor = descriptor;
        this.name = name;
        this.pump = pump;
        terminal = Terminals.isTerminal(descriptor);
    }

    int descriptor() {
        return descriptor;
    }

    String name() {
        return name;
    }

    Pump pump() {
        return pump;
    }

    boolean isTerminal() {
        return terminal;
    }

    boolean isBroken() {
        return broken;
    }

    void markBroken() {
        broken = true;
    }

    /** The source that wrote last, if that was not the end of a line. */
    @Nullable
    Source openLine() {
        return openLine;
    }

    void setOpenLine(@Nullable Source source) {
        openLine = source;
    }
}
