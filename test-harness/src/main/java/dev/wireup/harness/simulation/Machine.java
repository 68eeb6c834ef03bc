package dev.wireup.harness.simulation;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One machine of a simulated network. It is all that a tree's root or member knows of the world. */
public final class Machine implements Network, Timers {
    private final List<Machine> network;
    private final int index;
    private final Clock clock;
    private final Wire wire;
    private final List<SimulatedLink> links = new ArrayList<>();
    private @Nullable Function<Link, Link.Receiver> adopter;
    private boolean running = true;
    private boolean connected = true;
    private boolean reachesPeers = true;

    private Machine(List<Machine> network, Clock clock, Wire wire) {
        this.network = network;
        this.clock = clock;
        this.wire = wire;
        index = network.size();
    }

    /** The first is the root's. */
    public static List<Machine> network(int size, Clock clock, Wire wire) {
        var network = new ArrayList<Machine>();
        while (network.size() < size) {
            network.add(new Machine(network, clock, wire));
        }
        return network;
    }

    public int index() {
        return index;
    }

    public boolean isRunning() {
        return running;
    }

    /** It stops, and its kernel closes its links. */
    public void crash() {
        links.forEach(SimulatedLink::close);
        running = false;
    }

    /** It stops, and its links stay open. */
    public void freeze() {
        running = false;
    }

    /** It goes on, and nothing gets in or out. */
    public void cutOff() {
        connected = false;
    }

    /** As behind a firewall that lets it reach the root alone. */
    public void blockPeers() {
        reachesPeers = false;
    }

    @Override
    public Timer schedule(Duration delay, Runnable action) {
        return clock.schedule(delay, () -> {
            if (running) {
                action.run();
            }
        });
    }

    @Override
    public void dialRoot(Duration patience, Outcome outcome) {
        dial(network.get(0), true, patience, outcome);
    }

    @Override
    public void dial(byte[] contact, Duration patience, Outcome outcome) {
        dial(network.get(new PayloadReader(contact).number()), reachesPeers, patience, outcome);
    }

    @Override
    public byte[] listen(Function<Link, Link.Receiver> linkAdopter) {
        adopter = linkAdopter;
        return new PayloadWriter().number(index).toBytes();
    }

    void send(Machine to, Frame frame, Runnable deliver) {
        if (connected) {
            wire.carry(this, to, frame, deliver);
        }
    }

    boolean isListening() {
        return running && connected;
    }

    private void dial(Machine to, boolean allowed, Duration patience, Outcome outcome) {
        schedule(Duration.ZERO, () -> {
            if (!allowed || !connected || !to.isListening()) {
                schedule(patience, () -> outcome.onFailed("no answer"));
                return;
            }
            var ours = new SimulatedLink(this);
            var theirs = new SimulatedLink(to);
            links.add(ours);
            to.links.add(theirs);
            theirs.connect(ours, requireNonNull(to.adopter));
            ours.connect(theirs, outcome::onConnected);
        });
    }
}
