package dev.wireup.cluster.bootstrap;

import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * For {@code -launcher manual}: something else starts the daemons.
 *
 * @param stopWaiting as {@link TreeRoot#stopWaiting}, with the answer given on any thread
 */
public record ManualDaemonSource(Consumer<Consumer<RangeSet>> stopWaiting) implements DaemonSource {
    private static final Duration ATTACH_PATIENCE = Duration.ofSeconds(3);

    @Override
    public void start(DaemonBootstrap job, int member, Consumer<String> onEnded) {}

    /**
     * Those without a rank too, since they learn only from us that the job is over. They share one timeout.
     */
    @Override
    public void awaitAll(DaemonBootstrap job) throws InterruptedException {
        Mailbox mailbox = job.mailbox();
        Duration timeout = job.spec().joinTimeout();
        int end = job.spec().allHosts().size() + 1;
        mailbox.await(() -> job.joined().nextClearBit(1) >= end || job.isEnding(), timeout);
        if (job.joined().nextClearBit(1) < end) {
            // One whose parent is absent is not to blame, and must hear that the job is over.
            var come = new AtomicReference<BitSet>();
            stopWaiting.accept(members -> mailbox.post(() -> come.set(members.toBits())));
            mailbox.await(() -> come.get() != null && come.get().stream().allMatch(job.joined()::get), ATTACH_PATIENCE);
        }
        BitSet missing = job.joined().get(0, end);
        missing.flip(1, end);
        if (!missing.isEmpty()) {
            job.fail(
                    job.spec().hostOf(missing.nextSetBit(1)).name(),
                    "no daemon has joined as " + job.namesOf(RangeSet.of(missing)) + " within "
                            + Timers.describe(timeout));
        }
    }
}
