package dev.wireup.launcher.frontend;

import dev.wireup.supervisor.ending.Signal;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * A JVM's end of the socket to a front end, whether the JVM is the job's own or a pool's. front-end.c and watchdog.c
 * describe the format. One thread reads at a time, and any may write.
 */
public abstract class ControlSocket {
    /** What the front end sends, in place of a signal, to see whether this JVM still runs. */
    private static final int PING = 0;

    /** The answer to that. Less a number of seconds, it announces a job's timeout. */
    private static final int ALIVE = -(1 << 30);

    /** Plus a signal's number, it asks for that signal to be passed on. */
    private static final int RELAY = 1 << 30;

    private static final int MAX_FIELDS_BYTES = 32 << 20;

    private String received = "";
    private int position;

    /** Waits for more bytes, as a byte string. Empty at the end. */
    protected abstract String receive() throws IOException;

    protected abstract void send(byte[] bytes) throws IOException;

    /** The front end sees to it that the job ends then, even if this JVM has been stopped. Zero is no timeout. */
    public final void announce(Duration timeout) {
        if (!timeout.isZero()) {
            tell(ALIVE - (int) timeout.plusMillis(999).toSeconds());
        }
    }

    /** Has the front end catch these signals, beside those that it always does. */
    public final void relay(Set<Signal> signals) {
        for (Signal signal : signals) {
            tell(RELAY + signal.number());
        }
    }

    /** Has the front end kill this JVM and its descendants unless this is called again in time. */
    public final void killUnlessHeardWithin(Duration timeout) {
        tell(-(int) Math.min(-ALIVE - 1, timeout.toSeconds() + 1));
    }

    /** A number that is not negative is the exit status. */
    protected final void tell(int number) {
        try {
            send(ByteBuffer.allocate(Integer.BYTES)
                    .order(ByteOrder.nativeOrder())
                    .putInt(number)
                    .array());
        } catch (IOException e) {
            LoggerFactory.getLogger(ControlSocket.class).debug("The front end is gone: {}", e.getMessage());
        }
    }

    /** What comes first, up to the empty field. */
    protected final List<String> readFields() throws IOException {
        var fields = new ArrayList<String>();
        var field = new StringBuilder();
        for (int count = 0, next = read(); next >= 0 && count < MAX_FIELDS_BYTES; count++, next = read()) {
            if (next != 0) {
                field.append((char) next);
            } else if (field.length() == 0) {
                return fields;
            } else {
                fields.add(field.toString());
                field.setLength(0);
            }
        }
        throw new EOFException("its request is not whole");
    }

    /** What comes after the fields. It answers pings, and returns when the front end has gone. */
    protected final void readSignals(Consumer<Signal> listener) {
        try {
            for (int number = read(); number >= 0; number = read()) {
                if (number == PING) {
                    tell(ALIVE);
                }
                Signal.of(number).ifPresent(listener);
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(ControlSocket.class).debug("The control socket broke: {}", e.getMessage());
        }
    }

    private int read() throws IOException {
        if (position == received.length()) {
            received = receive();
            position = 0;
        }
        return received.isEmpty() ? -1 : received.charAt(position++);
    }
}
