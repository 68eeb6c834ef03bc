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
    private static final int TICKS = 10;
    private static final Frame PING = new Frame.Ping();

    private final Link link;
    private final Timers timers;
    private final Handler handler;
    private Duration timeout;
    private Timers.Timer nextTick;
    private int ticksSinceHeard;
    private boolean down;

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
        timeout = agreed;
        nextTick.cancel();
        tick();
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

    private Timers.Timer scheduleTick() {
        return timers.schedule(Duration.ofNanos(timeout.toNanos() / TICKS), this::tick);
    }

    private void tick() {
        nextTick = scheduleTick();
        link.send(PING);
        if (++ticksSinceHeard == TICKS) {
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
