package dev.wireup.cluster.daemon;

import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.Shepherd;
import dev.wireup.node.process.ShepherdStarter;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.CleanupStack;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.service.KeptMembers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/** The jobs that a pool's daemon serves. Each gets a {@link Daemon} on a thread, and a shepherd. Main thread only. */
final class PooledJobs {
    private static final int MOST_IDLE_SHEPHERDS = 4;
    private static final int KILL_ROUNDS = 5;
    private static final Duration KILL_ROUND = Duration.ofMillis(50);

    private final JobContext context;
    private final Mailbox mailbox;
    private final ChildTracker children;
    private final RankStarter starter;
    private final Deque<Shepherd> idle = new ArrayDeque<>();
    private final KeptMembers members = new KeptMembers();
    private int running;

    PooledJobs(JobContext context, Mailbox mailbox, ChildTracker children) throws IOException {
        this.context = context;
        this.mailbox = mailbox;
        this.children = children;
        starter = new RankStarter(children.parent(), context.caller().setup());
        context.scratch().keepFolder();
    }

    boolean isEmpty() {
        return running == 0;
    }

    /** {@code onEnded} is told why the job's daemon has ended, on that daemon's thread. */
    void receive(DaemonJoinInfo joinInfo, boolean besideCaller, Consumer<String> onEnded) throws IOException {
        Shepherd shepherd = freeShepherd();

        running++;
        Workers.startJob(() -> {
            String why = "it has left the job";
            try (var cleanup = new CleanupStack()) {
                new Daemon(
                                context.forPooledJob(context.caller(), shepherd, cleanup),
                                joinInfo,
                                besideCaller,
                                patience -> {},
                                members.member(joinInfo.launcher(), joinInfo.secret()))
                        .run(listener -> {});
            } catch (IOException | InterruptedException e) {
                why = String.valueOf(e.getMessage());
            } finally {
                onEnded.accept(why);
                mailbox.post(() -> release(shepherd));
            }
        });
    }

    private void release(Shepherd shepherd) {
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
        return ShepherdStarter.start(
                context.caller().product(), starter, children, status -> killOrphans(status == 0 ? 0 : KILL_ROUNDS));
    }

    /** What a killed shepherd's ranks had started comes to this JVM. */
    private void killOrphans(int rounds) {
        if (rounds > 0) {
            context.pmixServers().withPids(servers -> {
                servers.forEach(children::spare);
                children.signalAll(Signal.KILL);
            });
            mailbox.after(KILL_ROUND, () -> killOrphans(rounds - 1));
        }
    }
}
