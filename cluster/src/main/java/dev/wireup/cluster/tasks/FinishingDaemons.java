package dev.wireup.cluster.tasks;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.Order;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.BitSet;
import java.util.function.Consumer;

/**
 * Waits for daemons to end their part of a job. One may take as long as the output's reader does, but once the grace
 * is over only while it answers. Main thread only.
 *
 * @param working those that have not ended, which the caller keeps up to date
 * @param onSilent hears of those that are given up
 */
record FinishingDaemons(
        BitSet working, DaemonChannel daemons, Mailbox mailbox, Termination termination, Consumer<BitSet> onSilent) {
    private static final Duration PROBE_PATIENCE = Duration.ofSeconds(5);
    private static final Duration PROBE_PAUSE = Duration.ofSeconds(1);
    private static final Duration HURRY_PATIENCE = Duration.ofSeconds(2);

    void await() throws InterruptedException {
        mailbox.await(() -> working.isEmpty() || termination.isGraceOver());
        probe();
        mailbox.await(() -> working.isEmpty() || termination.isOutputAbandoned());
        if (!working.isEmpty()) {
            daemons.sendToAll(Order.Simple.HURRY);
            mailbox.await(working::isEmpty, HURRY_PATIENCE);
            giveUpOn((BitSet) working.clone());
        }
    }

    private void probe() {
        if (!working.isEmpty()) {
            var silent = (BitSet) working.clone();
            daemons.ask(
                    RangeSet.of(silent),
                    Order.Simple.PROBE,
                    PROBE_PATIENCE,
                    answers -> mailbox.post(() -> {
                        answers.keySet().forEach(silent::clear);
                        giveUpOn(silent);
                        mailbox.after(PROBE_PAUSE, this::probe);
                    }));
        }
    }

    private void giveUpOn(BitSet silent) {
        silent.and(working);
        if (!silent.isEmpty()) {
            onSilent.accept(silent);
            working.andNot(silent);
        }
    }
}
