package dev.wireup.node.process;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.Mailbox;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;

/**
 * A parent's descendants: ranks, what they leave behind, and the launch processes, such as ssh, that started other
 * nodes' daemons. It tells each starter of its child's end, and knows when none is left. Main thread only.
 */
public final class ChildTracker {
    private static final Duration KILL_ROUND = Duration.ofMillis(50);
    private static final int KILL_ROUNDS = 100;

    private final Mailbox mailbox;

    private final Parent parent;
    private final ProcessTree tree;
    private final Map<Integer, BiConsumer<Integer, Parent.Usage>> exitHandlers = new HashMap<>();
    private Runnable onLost = () -> {};
    private boolean sealed;
    private boolean childless;
    private boolean onlySparedLeft;

    public ChildTracker(Parent parent, Mailbox mailbox) {
        this.parent = parent;
        this.mailbox = mailbox;
        tree = new ProcessTree(parent);
        parent.report(new Deaths());
    }

    public Parent parent() {
        return parent;
    }

    /** The action runs if the parent is killed, before its children are reported killed too. */
    public void whenParentIsLost(Runnable action) {
        onLost = action;
    }

    public ProcessTree tree() {
        return tree;
    }

    /** {@code onExit} gets the wait status. */
    public void watch(int pid, IntConsumer onExit) {
        exitHandlers.put(pid, (waitStatus, usage) -> onExit.accept(waitStatus));
    }

    /** The same for a rank, which from now on gets the job's signals. */
    public void watchRank(int pid, BiConsumer<Integer, Parent.Usage> onExit) {
        tree.rankStarted(pid);
        exitHandlers.put(pid, onExit);
    }

    /** No more children will be started. Harmless twice. */
    public void seal() {
        sealed = true;
        parent.seal();
        look();
    }

    public boolean isSealed() {
        return sealed;
    }

    /** After {@link #seal}: whether every descendant has gone, but for launch processes that are spared. */
    public boolean isClear() {
        return childless || onlySparedLeft;
    }

    /** After {@link #seal}: kills all but those that are spared. Returns false if some process cannot be killed. */
    public boolean killAll() throws InterruptedException {
        onlySparedLeft = false;
        look();
        tree.signalRanks(Signal.KILL);
        mailbox.await(this::isClear, KILL_ROUND);
        for (int round = 0; !isClear() && round < KILL_ROUNDS; round++) {
            tree.signalAll(Signal.KILL);
            mailbox.await(this::isClear, KILL_ROUND);
        }
        return isClear();
    }

    private void onExit(int pid, int waitStatus, Parent.Usage usage) {
        BiConsumer<Integer, Parent.Usage> handler = exitHandlers.remove(pid);
        tree.processEnded(pid);
        if (handler != null) {
            handler.accept(waitStatus, usage);
        }
        look();
    }

    /** With no launch process, the parent says when no child is left, which costs nothing. */
    private void look() {
        if (sealed && !onlySparedLeft && !tree.hasRanks() && tree.hasSpared()) {
            onlySparedLeft = tree.hasOnlySparedChildren();
        }
    }

    private final class Deaths implements Parent.Listener {
        @Override
        public void onExit(int pid, int waitStatus, Parent.Usage usage) {
            mailbox.post(() -> ChildTracker.this.onExit(pid, waitStatus, usage));
        }

        @Override
        public void onChildless() {
            mailbox.post(() -> childless = true);
        }

        @Override
        public void onLost() {
            mailbox.post(() -> {
                onLost.run();
                tree.signalRanks(Signal.KILL);
                for (int pid : List.copyOf(exitHandlers.keySet())) {
                    ChildTracker.this.onExit(pid, Signal.KILL.number(), new Parent.Usage(-1, -1));
                }
                childless = true;
            });
        }
    }
}
