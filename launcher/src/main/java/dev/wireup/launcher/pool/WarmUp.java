package dev.wireup.launcher.pool;

import dev.wireup.cluster.start.LaunchProcesses;
import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Termination;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs jobs as the user will, until the JVMs have compiled what those need. It also proves that the pool works. */
final class WarmUp {
    /** A variable that only these jobs have. */
    static final String MARK = "WIREUP_WARMS_POOL_UP";

    private static final int SMALL_JOBS = 50;
    private static final int SCRIPT_JOBS = 20;
    private static final int LONG_JOBS = 4;
    private static final int LONG_ROUNDS = 30;

    private final Caller poolCaller;
    private final JobControl control;
    private final LaunchProcesses processes;
    private final Map<String, String> environment;

    WarmUp(String pool, Caller poolCaller, JobControl control) throws SystemError {
        this.poolCaller = poolCaller;
        this.control = control;
        processes = new LaunchProcesses(poolCaller, control.mailbox(), control.children());
        environment = new HashMap<>(poolCaller.environment());
        // These are meant for the user's own jobs.
        environment.keySet().removeIf(name -> name.matches("(WIREUP|MPIEXEC)_.*|.*_output_filename"));
        environment.put("WIREUP_POOL", pool);
        environment.put(MARK, "1");
    }

    /** Starts no job once the budget is spent. */
    void run(Duration budget) throws InterruptedException {
        long began = System.nanoTime();
        repeat(LONG_JOBS, 4, LONG_ROUNDS, budget.dividedBy(3), List.of());
        repeat(SMALL_JOBS, 2, 1, budget.dividedBy(3).multipliedBy(2), List.of());
        // A script is offered PMIx, whose server then stays. That is a JVM on each node, so it comes last.
        List<String> script = List.of("/bin/sh", "-c", "exec \"$@\"", "sh");
        repeat(SCRIPT_JOBS, 2, 1, budget.minusNanos(System.nanoTime() - began), script);
        processes.close();
    }

    private void repeat(int jobs, int ranksPerNode, int rounds, Duration budget, List<String> wrapper)
            throws InterruptedException {
        long deadline = System.nanoTime() + budget.toNanos();
        Termination termination = control.termination();
        for (int job = 0; job < jobs && System.nanoTime() - deadline < 0 && !termination.hasCause(); job++) {
            var command = new ArrayList<>(List.of(poolCaller.product() + "/bin/wireup", "run", "--pmi", "auto"));
            command.addAll(List.of("-wdir", "/", "--timeout", "60", "--bind-to", "none"));
            command.addAll(List.of("-ppn", Integer.toString(ranksPerNode)));
            command.addAll(wrapper);
            command.addAll(List.of(poolCaller.product() + "/lib/wireup-probe", "" + (1 + job % 2), "" + rounds));
            var ended = new AtomicBoolean();
            processes.start(0, command, environment, "", (succeeded, why) -> {
                if (!succeeded) {
                    termination.fail(Termination.FAILURE, "the pool's first jobs fail: " + why);
                }
                ended.set(true);
            });
            control.mailbox().await(() -> ended.get() || termination.hasCause());
            if (Descriptors.awaitNoReader(poolCaller.streams().stderr(), Duration.ZERO)) {
                termination.fail(Termination.FAILURE, "whoever started the pool has been killed");
            }
        }
    }
}
