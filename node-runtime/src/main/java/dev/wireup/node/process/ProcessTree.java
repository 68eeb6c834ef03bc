package dev.wireup.node.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.posix.Libc;
import dev.wireup.supervisor.ending.Signal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import jnr.posix.POSIX;
import jnr.posix.POSIXFactory;

/**
 * Signals a job's processes: the ranks by process group, and whatever they left behind one by one, since that may have
 * called {@code setsid}. One thread only.
 */
public final class ProcessTree {
    /** In {@code /proc/PID/stat}, counted from the state that follows the name. */
    private static final int GROUP_FIELD = 2;

    private static final int IGNORED_SIGNALS_FIELD = 30;

    private final Parent parent;
    private final Set<Integer> ranks = new HashSet<>();
    private final Map<Integer, Signal> askedGroups = new HashMap<>();
    private final Set<Integer> spared = new HashSet<>();

    /** Loaded when a job first leaves a process behind or is suspended, which most never do. */
    private static final class Strays {
        static final POSIX SYSTEM = POSIXFactory.getNativePOSIX();
    }

    public ProcessTree(Parent parent) {
        this.parent = parent;
    }

    public void rankStarted(int pid) {
        ranks.add(pid);
    }

    public void processEnded(int pid) {
        ranks.remove(pid);
        spared.remove(pid);
    }

    /** This child and its descendants are not the job's, and get none of its signals. */
    public void spare(int pid) {
        spared.add(pid);
    }

    public void spareNone() {
        spared.clear();
    }

    public boolean hasSpared() {
        return !spared.isEmpty();
    }

    /** In a subreaper, the job then has no process left. */
    public boolean hasOnlySparedChildren() {
        return parent.handle().stream().flatMap(ProcessHandle::children).allMatch(this::isSpared);
    }

    public boolean hasRanks() {
        return !ranks.isEmpty();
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
