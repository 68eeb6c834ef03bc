package dev.wireup.stepd.watch;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.ProcessSignals;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Keeps a node's ranks stopped until the root releases them, so that a debugger can attach. Agent thread only. */
final class HeldRanks {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(10);

    private final String host;
    private final Recording.Hold hold;
    private final RankStateReporter reporter;
    private final Map<Integer, Long> pidsByRank = new HashMap<>();

    HeldRanks(String host, Recording.Hold hold, RankStateReporter reporter) {
        this.host = host;
        this.hold = hold;
        this.reporter = reporter;
    }

    /** Whatever started the rank has seen to it that it stops at its exec. */
    void onStarted(LocalRank rank) {
        if (hold == Recording.Hold.ON_EXEC) {
            awaitStop(rank.rank(), rank.pid());
        }
    }

    /** The rank waits for the reply, so it stops inside {@code MPI_Init}. */
    void onInit(LocalRank rank) {
        if (hold == Recording.Hold.IN_INIT && !reporter.isReleased() && rank.pid() > 0) {
            long pid = ProcFiles.programOf(rank.pid());
            ProcessSignals.stop(pid);
            awaitStop(rank.rank(), pid);
        }
    }

    /** Whether a debugger that attaches now would come too early. */
    boolean isOnItsWay(int rank) {
        return hold != Recording.Hold.NOWHERE && !reporter.isReleased() && !pidsByRank.containsKey(rank);
    }

    void onExit(LocalRank rank) {
        pidsByRank.remove(rank.rank());
    }

    void release() {
        pidsByRank.values().forEach(ProcessSignals::resume);
        pidsByRank.clear();
    }

    private void awaitStop(int rank, long pid) {
        char state = ProcFiles.stateOf(pid);
        if (state != 'T' && state != 't') {
            if (state != 'X' && state != 'Z') {
                reporter.loop.schedule(BETWEEN_LOOKS, () -> awaitStop(rank, pid));
            }
        } else if (reporter.isReleased()) {
            ProcessSignals.resume(pid);
        } else {
            pidsByRank.put(rank, pid);
            reporter.send(new WatchMessage.Held(RankProcess.of(rank, host, pid)));
        }
    }
}
