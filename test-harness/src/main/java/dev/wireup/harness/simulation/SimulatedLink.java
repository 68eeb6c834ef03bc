package dev.wireup.harness.simulation;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One end of a link between two machines. Envelopes and gathers arrive as the wire likes, out of order or twice. The
 * frames that build the tree, and the link's end, rely on TCP's order, and wait for all that was sent before them.
 */
final class SimulatedLink implements Link {
    private static final Frame HANG_UP = new Frame.Ping();

    private final Machine machine;
    private final Deque<Transit> inbound = new ArrayDeque<>();
    private @Nullable SimulatedLink other;
    private @Nullable Receiver receiver;
    private boolean closed;

    private static final class Transit {
        private final Runnable delivery;
        private final boolean ordered;
        private boolean arrived;

        Transit(Runnable delivery, boolean ordered) {
            this.delivery = delivery;
            this.ordered = ordered;
        }
    }

    SimulatedLink(Machine machine) {
        this.machine = machine;
    }

    void connect(SimulatedLink otherEnd, Function<Link, Receiver> owner) {
        other = otherEnd;
        receiver = owner.apply(this);
    }

    @Override
    public void send(Frame frame) {
        boolean ordered = !(frame instanceof Frame.Up
                || frame instanceof Frame.Down
                || frame instanceof Frame.Receipt
                || frame instanceof Frame.Contribution
                || frame instanceof Frame.Result
                || frame instanceof Frame.Ping);
        send(frame, ordered, hearer -> hearer.onFrame(frame));
    }

    @Override
    public void close() {
        send(HANG_UP, true, hearer -> {
            requireNonNull(other).closed = true;
            hearer.onClosed("it closed the link");
        });
        closed = true;
    }

    private void send(Frame frame, boolean ordered, Consumer<Receiver> news) {
        if (!closed) {
            SimulatedLink to = requireNonNull(other);
            var transit = new Transit(() -> to.tell(news), ordered);
            to.inbound.add(transit);
            machine.send(to.machine, frame, () -> to.onArrived(transit));
        }
    }

    private void tell(Consumer<Receiver> news) {
        if (!closed && machine.isListening()) {
            news.accept(requireNonNull(receiver));
        }
    }

    private void onArrived(Transit transit) {
        transit.arrived = true;
        if (!transit.ordered && !isBehindAnOrderedOne(transit)) {
            inbound.remove(transit);
            transit.delivery.run();
        }
        while (!inbound.isEmpty() && inbound.element().arrived) {
            inbound.remove().delivery.run();
        }
    }

    private boolean isBehindAnOrderedOne(Transit transit) {
        return inbound.contains(transit)
                && inbound.stream().takeWhile(each -> each != transit).anyMatch(each -> each.ordered);
    }
}
