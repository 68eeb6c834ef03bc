package dev.wireup.cluster.tasks;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.Order;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The shares of spawned steps that are with daemons, or wait for a daemon to come. Main thread only. */
final class RemoteSpawns {
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final IntPredicate isPresent;
    private final Map<List<Integer>, Share> shares = new LinkedHashMap<>();
    private final BitSet summoned = new BitSet();

    private static final class Share {
        private final int member;
        private final Consumer<String> onRefused;
        private @Nullable Runnable start;
        private Runnable onCleared = () -> {};

        Share(int member, Consumer<String> onRefused, Runnable start) {
            this.member = member;
            this.onRefused = onRefused;
            this.start = start;
        }

        void start() {
            requireNonNull(start).run();
            start = null;
        }
    }

    RemoteSpawns(DaemonChannel daemons, DaemonBootstrap bootstrap, IntPredicate isPresent) {
        this.daemons = daemons;
        this.bootstrap = bootstrap;
        this.isPresent = isPresent;
    }

    /** Runs {@code start} once the member's daemon is there. */
    void start(int member, int step, Consumer<String> onRefused, Runnable start) {
        var share = new Share(member, onRefused, start);
        shares.put(List.of(member, step), share);
        if (isPresent.test(member)) {
            share.start();

        } else if (!summoned.get(member)) {
            summoned.set(member);
            bootstrap.summon(member, why -> onUnreachable(member, why));
        }
    }

    void clear(int member, int step, Runnable done) {
        Share share = shares.get(List.of(member, step));
        if (share == null || share.start != null) {
            shares.remove(List.of(member, step));
            done.run();
        } else {
            share.onCleared = done;
            daemons.send(member, new Order.Clear(step));
        }
    }

    void onAttached(int member) {
        waitingFor(member).forEach(Share::start);
    }

    void onReport(int member, DaemonEvent report) {
        if (report instanceof DaemonEvent.Refused refused) {
            requireNonNull(shares.get(List.of(member, refused.step())))
                    .onRefused
                    .accept(refused.why());
        } else if (report instanceof DaemonEvent.Cleared cleared) {
            requireNonNull(shares.remove(List.of(member, cleared.step())))
                    .onCleared
                    .run();
        }
    }

    private void onUnreachable(int member, String why) {
        summoned.clear(member);
        waitingFor(member).forEach(share -> share.onRefused.accept(why));
    }

    private List<Share> waitingFor(int member) {
        return shares.values().stream()
                .filter(share -> share.member == member && share.start != null)
                .toList();
    }
}
