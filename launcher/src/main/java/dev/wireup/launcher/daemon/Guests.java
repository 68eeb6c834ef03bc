package dev.wireup.launcher.daemon;

import dev.wireup.launcher.control.Belongings;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.control.Tenancy;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.frontend.Scratch;
import dev.wireup.launcher.node.Shepherd;
import dev.wireup.launcher.posix.Descriptors;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.posix.UnixSockets;
import dev.wireup.launcher.process.RankCommand;
import dev.wireup.launcher.process.RankStarter;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.start.Invitation;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** The jobs that a pool's daemon serves. Each gets a {@link Daemon} on a thread, and a shepherd. Main thread only. */
final class Guests {
    private static final int MOST_IDLE_SHEPHERDS = 4;
    private static final int KILL_ROUNDS = 5;
    private static final Duration KILL_ROUND = Duration.ofMillis(50);

    private final Premises premises;
    private final Mailbox mailbox;
    private final Offspring offspring;
    private final RankStarter starter;
    private final Deque<Shepherd> idle = new ArrayDeque<>();
    private int running;

    Guests(Premises premises, Mailbox mailbox, Offspring offspring) throws IOException {
        this.premises = premises;
        this.mailbox = mailbox;
        this.offspring = offspring;
        starter = new RankStarter(offspring.parent(), premises.caller().origin());
        premises.scratch().keepFolder();
    }

    boolean isEmpty() {
        return running == 0;
    }

    void receive(Invitation invitation, boolean besideCaller) throws IOException {
        Shepherd shepherd = freeShepherd();
        Scratch scratch = premises.scratch().lend();
        running++;
        Tenancy.start(() -> {
            try (var belongings = new Belongings()) {
                belongings.atEnd(scratch::remove);
                var lent = new Premises(premises.caller(), scratch, shepherd, premises.descriptorLimit(), belongings);
                Daemon.Role role = besideCaller ? Daemon.Role.GUEST_BESIDE_CALLER : Daemon.Role.GUEST;
                new Daemon(lent, invitation, role, patience -> {}).run(listener -> {});
            } catch (IOException | InterruptedException e) {
                // The job's root sees this node go, and says so.
                LoggerFactory.getLogger(Guests.class).warn("A job has ended early: {}", e.toString());
            } finally {
                mailbox.post(() -> onEnded(shepherd));
            }
        });
    }

    private void onEnded(Shepherd shepherd) {
        running--;
        if (shepherd.isFree() && idle.size() < MOST_IDLE_SHEPHERDS) {
            idle.push(shepherd);
        } else {
            shepherd.close();
        }
    }

    private Shepherd freeShepherd() throws IOException {
        for (Shepherd known = idle.poll(); known != null; known = idle.poll()) {
            if (known.isFree()) {
                return known;
            }
            known.close();
        }
        try (var theirs = new Belongings()) {
            Descriptors.Ends orders = UnixSockets.pair();
            theirs.atEnd(() -> Descriptors.close(orders.reading()));
            Descriptors.Ends news;
            try {
                news = Descriptors.pipe();
            } catch (SystemError e) {
                Descriptors.close(orders.writing());
                throw e;
            }
            theirs.atEnd(() -> Descriptors.close(news.writing()));
            return start(
                    new Shepherd(orders.writing(), news.reading(), false),
                    Map.of(0, orders.reading(), 1, news.writing()));
        }
    }

    private Shepherd start(Shepherd shepherd, Map<Integer, Integer> descriptors) throws IOException {
        List<String> command = List.of(premises.caller().product() + "/bin/wireup", "shepherd");
        try {
            int pid = starter.start(new RankCommand(command, Map.of(), "", "", List.of(), descriptors, Set.of()));
            offspring.tree().spare(pid);
            offspring.watch(pid, status -> killOrphans(status == 0 ? 0 : KILL_ROUNDS));
            return shepherd;
        } catch (IOException e) {
            shepherd.close();
            throw e;
        }
    }

    /** What a killed shepherd's ranks had started comes to this JVM. */
    private void killOrphans(int rounds) {
        if (rounds > 0) {
            offspring.tree().signalAll(Signal.KILL);
            mailbox.after(KILL_ROUND, () -> killOrphans(rounds - 1));
        }
    }
}
