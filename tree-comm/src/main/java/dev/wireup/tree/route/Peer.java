package dev.wireup.tree.route;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.Timers;
import java.time.Duration;

/**
 * A link with a health ping.
 *
 * <p>Silence is counted in ticks of our own timer, not read off a clock. A node that has itself been stalled, and has
 * not yet read what came meanwhile, therefore blames nobody.
 */
public final class Peer implements Link.Receiver {
    private static final int MIN_TICKS = 10;
    private static final int MAX_TICKS = 100;

    /** For a parent, whom nobody blames: leaving one that was only slow costs a connection to the root. */
    private static final int IMPATIENT_TICKS = 4;

    private static final Frame PING = new Frame.Ping();

    private final Link link;
    private final Timers timers;
    private final Handler handler;
    private Duration timeout;
    private Timers.Timer nextTick;
    private int ticksSinceHeard;
    private boolean down;
    private boolean impatient;
    private boolean tampered;

    /** Hears from the other end. */
    public interface Handler {
        /** If this throws {@link MalformedFrame}, the peer is down. */
        void onFrame(Peer peer, Frame frame);

        /** The last call. A silent link stays open, and pings on, until the handler closes it. */
        void onDown(Peer peer, String reason);
    }

    public Peer(Link link, Timers timers, Duration timeout, Handler handler) {
        this.link = link;
        this.timers = timers;
        this.timeout = timeout;
        this.handler = handler;
        nextTick = scheduleTick();
    }

    public void setTimeout(Duration agreed) {
        if (!agreed.equals(timeout)) {
            timeout = agreed;
            nextTick.cancel();
            tick();
        }
    }

    /** The other end counts as silent after a few ticks, and not the whole timeout. */
    public void makeImpatient() {
        impatient = true;
    }

    public void send(Frame frame) {
        link.send(frame);
    }

    /** The handler is not told. */
    public void close() {
        down = true;
        nextTick.cancel();
        link.close();
    }

    @Override
    public void onFrame(Frame frame) {
        onProgress();
        try {
            if (!down && !(frame instanceof Frame.Ping)) {
                handler.onFrame(this, frame);
            }
        } catch (MalformedFrame e) {
            onClosed(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onProgress() {
        ticksSinceHeard = 0;
    }

    @Override
    public void onClosed(String reason) {
        nextTick.cancel();
        link.close();
        report(reason);
    }

    @Override
    public void onTampered(String reason) {
        tampered = true;
        onClosed(reason);
    }

    /** Whether that is why the peer is down. */
    public boolean wasTamperedWith() {
        return tampered;
    }

    /** One a second, within bounds. */
    private long ticks() {
        return Math.max(MIN_TICKS, Math.min(MAX_TICKS, timeout.toSeconds()));
    }

    private Timers.Timer scheduleTick() {
        return timers.schedule(Duration.ofNanos(timeout.toNanos() / ticks()), this::tick);
    }

    private void tick() {
        nextTick = scheduleTick();
        link.send(PING);
        if (++ticksSinceHeard >= (impatient ? IMPATIENT_TICKS : ticks())) {
            report("it has been silent for " + Timers.describe(timeout));
        }
    }

    private void report(String reason) {
        if (!down) {
            down = true;
            handler.onDown(this, reason);
        }
    }
}
