package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps the end of what each of several processes prints, to be shown if it fails. Any thread may call it. */
public final class ProcessTails {
    private static final int KEPT_BYTES = 8 << 10;

    private final Map<Integer, String> tails = new ConcurrentHashMap<>();
    private final Pump pump = new Pump(new Keeper());

    public ProcessTails() throws SystemError {
        pump.start();
    }

    /** Returns the descriptor for a process to print to, which the caller closes. */
    public int open(int id) throws SystemError {
        tails.remove(id);
        return pump.add(new StreamRoute(0, id, 0, 1, 0, 0, false, Duration.ZERO, Terminals.NONE), Descriptors.pipe());
    }

    /** Whole lines only, as a byte string. */
    public String of(int id) {
        String tail = tails.getOrDefault(id, "");
        return tail.length() < KEPT_BYTES ? tail : tail.substring(tail.indexOf('\n') + 1);
    }

    /** Runs {@code done} on another thread, once all that has been printed so far has been read. */
    public void catchUp(Runnable done) {
        pump.flush(done);
    }

    public void stop() {
        pump.stop();
    }

    private final class Keeper implements PumpTarget {
        @Override
        public void add(StreamRoute route, ByteBuffer bytes) {
            String all = tails.getOrDefault(route.rank(), "") + ISO_8859_1.decode(bytes);
            tails.put(route.rank(), all.substring(Math.max(0, all.length() - KEPT_BYTES)));
        }

        @Override
        public void flush() {}

        @Override
        public boolean isInLineOf(StreamRoute route) {
            return true;
        }
    }
}
