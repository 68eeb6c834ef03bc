package dev.wireup.node.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.posix.Libc;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import jnr.posix.POSIX;
import jnr.posix.POSIXFactory;

/**
 * A parent's descendants: ranks, what they leave behind, and the launch processes, such as ssh, that started other
 * nodes' daemons. It tells each starter of its child's end, and knows when none is left. Ranks are signalled by
 * process group, and whatever they left behind one by one, since that may have called {@code setsid}. Main thread only.
 */
public final class ChildTracker {
    private static final Duration KILL_ROUND = Duration.ofMillis(50);
    private static final int KILL_ROUNDS = 100;

    /** In {@code /proc/PID/stat}, counted from the state that follows the name. */
    private static final int GROUP_FIELD = 2;

    private static final int IGNORED_SIGNALS_FIELD = 30;

    private final Mailbox mailbox;

    private final Parent parent;
    private final Set<Integer> ranks = new HashSet<>();
    private final Map<Integer, Signal> askedGroups = new HashMap<>();
    private final Set<Integer> spared = new HashSet<>();
    private final Map<Integer, BiConsumer<Integer, Parent.Usage>> exitHandlers = new HashMap<>();
    private Runnable onLost = () -> {};
    private boolean sealed;
    private boolean childless;
    private boolean onlySparedLeft;

    /** Loaded when a job first leaves a process behind or is suspended, which most never do. */
    private static final class Strays {
        static final POSIX SYSTEM = POSIXFactory.getNativePOSIX();
    }

    public ChildTracker(Parent parent, Mailbox mailbox) {
        this.parent = parent;
        this.mailbox = mailbox;
        parent.report(new Deaths());
    }

    public Parent parent() {
        return parent;
    }

    /** The action runs if the parent is killed, before its children are reported killed too. */
    public void whenParentIsLost(Runnable action) {
        onLost = action;
    }

    /** {@code onExit} gets the wait status. */
    public void watch(int pid, IntConsumer onExit) {
        exitHandlers.put(pid, (waitStatus, usage) -> onExit.accept(waitStatus));
    }

    /** The same for a rank, which from now on gets the job's signals. */
    public void watchRank(int pid, BiConsumer<Integer, Parent.Usage> onExit) {
        ranks.add(pid);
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
        signalRanks(Signal.KILL);
        mailbox.await(this::isClear, KILL_ROUND);
        for (int round = 0; !isClear() && round < KILL_ROUNDS; round++) {
            signalAll(Signal.KILL);
            mailbox.await(this::isClear, KILL_ROUND);
        }
        return isClear();
    }

    private void onExit(int pid, int waitStatus, Parent.Usage usage) {
        BiConsumer<Integer, Parent.Usage> handler = exitHandlers.remove(pid);
        ranks.remove(pid);
        spared.remove(pid);
        if (handler != null) {
            handler.accept(waitStatus, usage);
        }
        look();
    }

    /** With no launch process, the parent says when no child is left, which costs nothing. */
    private void look() {
        if (sealed && !onlySparedLeft && !hasRanks() && !spared.isEmpty()) {
            // In a subreaper, the job then has no process left.
            onlySparedLeft =
                    parent.handle().stream().flatMap(ProcessHandle::children).allMatch(this::isSpared);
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
                signalRanks(Signal.KILL);
                for (int pid : List.copyOf(exitHandlers.keySet())) {
                    ChildTracker.this.onExit(pid, Signal.KILL.number(), new Parent.Usage(-1, -1));
                }
                childless = true;
            });
        }
    }

    /** This child and its descendants are not the job's, and get none of its signals. */
    public void spare(int pid) {
        spared.add(pid);
    }

    public void spareNone() {
        spared.clear();
    }

    public boolean hasRanks() {
        return !ranks.isEmpty();
    }

    /** Other than those that are spared. It reads all of {@code /proc}. */
    public boolean hasDescendants() {
        return !descendants().isEmpty();
    }

    /** Does nothing once the rank has ended. */
    public void signalRank(int pid, int number) {
        if (ranks.contains(pid)) {
            Libc.KILLPG.call(pid, number);
        }
    }

    public void signalRanks(Signal signal) {
        for (int pid : ranks) {
            Libc.KILLPG.call(pid, signal.number());
        }
    }

    /** Sends a signal that should end the ranks, and wakes those that are stopped so that it can. */
    public void askRanksToEnd(Signal signal) {
        signalRanks(signal);
        signalRanks(Signal.CONT);
        for (int pid : ranks) {
            askedGroups.put(pid, signal);
        }
    }

    /** Sends TERM to each descendant not asked yet. One that has, or its new child, may be saving work. */
    public void askStraysToEnd() {
        for (ProcessHandle stray : descendants()) {
            if (!hasBeenAsked(stray.pid())) {
                Strays.SYSTEM.kill(stray.pid(), Signal.TERM.number());
                Strays.SYSTEM.kill(stray.pid(), Signal.CONT.number());
            }
        }
    }

    /** Signals the ranks, and then every descendant in one pass. A process that forks meanwhile needs another. */
    public void signalAll(Signal signal) {
        signalRanks(signal);
        for (ProcessHandle stray : descendants()) {
            Strays.SYSTEM.kill(stray.pid(), signal.number());
        }
    }

    private boolean isSpared(ProcessHandle process) {
        return spared.contains((int) process.pid());
    }

    private List<ProcessHandle> descendants() {
        var ours = new ArrayList<ProcessHandle>();
        var ofSpared = new HashSet<ProcessHandle>();
        // Parents come before their children.
        for (ProcessHandle process :
                parent.handle().stream().flatMap(ProcessHandle::descendants).toList()) {
            if (isSpared(process)
                    || (!ofSpared.isEmpty()
                            && process.parent().filter(ofSpared::contains).isPresent())) {
                ofSpared.add(process);
            } else {
                ours.add(process);
            }
        }
        return ours;
    }

    private boolean hasBeenAsked(long pid) {
        String stat;
        try {
            stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
        } catch (IOException gone) {
            return true;
        }
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        Signal sent = askedGroups.get(Integer.parseInt(fields[GROUP_FIELD]));
        // A shell's background jobs ignore INT and QUIT.
        long ignored = Long.parseUnsignedLong(fields[IGNORED_SIGNALS_FIELD]);
        return sent != null && (ignored & (1L << (sent.number() - 1))) == 0;
    }
}
