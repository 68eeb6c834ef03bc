package dev.wireup.stepd.watch;

import dev.wireup.stepd.program.MpiProcesses;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.ProcessSignals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Keeps a node's ranks stopped until the root releases them, so that a debugger can attach. Agent thread only. */
final class HeldRanks {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(10);

    private final String host;
    private final Recording.Hold hold;
    private final BiConsumer<Duration, Runnable> scheduler;
    private final Consumer<RankProcess> onHeld;
    private final Map<Integer, Long> pidsByRank = new HashMap<>();
    /** Of the ranks that have said init before their pids were known, what waits for that. */
    private final Map<Integer, List<Runnable>> repliesByRank = new HashMap<>();

    private boolean released;

    HeldRanks(
            String host, Recording.Hold hold, BiConsumer<Duration, Runnable> scheduler, Consumer<RankProcess> onHeld) {
        this.host = host;
        this.hold = hold;
        this.scheduler = scheduler;
        this.onHeld = onHeld;
    }

    /** With a hold on exec, whatever started the rank has seen to it that it stops. */
    void onStarted(int rank, long pid) {
        List<Runnable> replies = repliesByRank.remove(rank);
        if (hold == Recording.Hold.ON_EXEC) {
            awaitStop(rank, pid);
        } else if (replies != null) {
            stop(rank, pid);
            replies.forEach(Runnable::run);
        }
    }

    /** The rank waits for the reply, so it stops inside {@code MPI_Init}. The pid is 0 if it is not known yet. */
    void onInit(int rank, long pid) {
        if (hold == Recording.Hold.IN_INIT && !released) {
            if (pid > 0) {
                stop(rank, pid);
            } else {
                repliesByRank.putIfAbsent(rank, new ArrayList<>());
            }
        }
    }

    /** Now, unless the rank would run past the place where it is to stop. */
    void reply(int rank, Runnable reply) {
        List<Runnable> waiting = repliesByRank.get(rank);
        if (waiting == null) {
            reply.run();
        } else {
            waiting.add(reply);
        }
    }

    /** Whether a debugger that attaches now would come too early. */
    boolean isOnItsWay(int rank) {
        return hold != Recording.Hold.NOWHERE && !released && !pidsByRank.containsKey(rank);
    }

    void onExit(int rank) {
        pidsByRank.remove(rank);
    }

    /** Returns the pids that were held. A rank that comes later is not. */
    List<Long> release() {
        released = true;
        List<Long> pids = List.copyOf(pidsByRank.values());
        pidsByRank.clear();
        pids.forEach(ProcessSignals::resume);
        return pids;
    }

    private void stop(int rank, long pid) {
        if (pid > 0 && !released) {
            long program = MpiProcesses.programOf(pid);
            ProcessSignals.stop(program);
            awaitStop(rank, program);
        }
    }

    private void awaitStop(int rank, long pid) {
        char state = ProcFiles.stateOf(pid);
        if (state != 'T' && state != 't') {
            if (state != 'X' && state != 'Z') {
                scheduler.accept(BETWEEN_LOOKS, () -> awaitStop(rank, pid));
            }
        } else if (released) {
            ProcessSignals.resume(pid);
        } else {
            pidsByRank.put(rank, pid);
            onHeld.accept(RankProcess.of(rank, host, pid));
        }
    }
}
