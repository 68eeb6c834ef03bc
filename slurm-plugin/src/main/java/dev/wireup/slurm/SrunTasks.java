package dev.wireup.slurm;

import dev.wireup.supervisor.batch.Slurm;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.SpawnPlanner;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Tasks;
import dev.wireup.supervisor.job.TreeJobRoot;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tasks that srun starts. Each node's agent ends its own, and Slurm ends those of an agent that is lost or stuck. */
final class SrunTasks implements Tasks {
    /** When Slurm kills a step, its agents go just before srun does. They are not the cause then. */
    private static final Duration LOST_NODE_PATIENCE = Duration.ofSeconds(1);

    private static final Duration KILL_PATIENCE = Duration.ofSeconds(2);
    private static final int RUNNING = -2;
    private static final int KILLED = -1;
    private static final int READY = 'r';

    private final ProcessHandle srun;
    private final PluginArguments arguments;
    private final TreeJobRoot root;
    private final SpawnedSteps children;
    private final NodeChannel nodes;
    private final Mailbox mailbox;
    private final Termination termination;
    private final Duration grace;
    private final OutputStream toSrun = new FileOutputStream("/proc/self/fd/6");
    private int srunStatus = RUNNING;
    private boolean launched;
    private boolean nodeIsLost;
    /** Whether srun's failure is that of a rank whose death a fault-tolerant step may have outlived. */
    private boolean hasLostARank;

    SrunTasks(
            ProcessHandle srun,
            PluginArguments arguments,
            TreeJobRoot root,
            SpawnedSteps children,
            NodeChannel nodes,
            Mailbox mailbox,
            Termination termination)
            throws IOException, UsageException {
        this.srun = srun;
        this.arguments = arguments;
        this.root = root;
        this.children = children;
        this.nodes = nodes;
        this.mailbox = mailbox;
        this.termination = termination;
        grace = arguments.settings().grace();
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        try {
            if (step.number() > 0) {
                children.start(step, ticket, onRefused);
                return;
            }
            nodes.admit(arguments.nodeCount());
            toSrun.write(READY);
            EndedNodes.report(arguments.endedNodes(), ticket, nodes);
        } catch (IOException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onLaunched(StepPlan step) {
        launched = true;
        children.onLaunched(step);
    }

    @Override
    public Optional<SpawnPlanner> planner() {
        return children.planner();
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        children.clear(step, done);
    }

    /** Each node waits for us to hear its exits, and for the spawned steps, before it tells srun. */
    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        mailbox.runAside(() -> {
            int status = readStatus();
            return () -> srunStatus = status;
        });
        mailbox.await(() -> srunStatus != RUNNING);
        if (srunStatus == KILLED) {
            termination.orphan();
        }
        children.killAll();
        mailbox.await(children::areGone, KILL_PATIENCE);
    }

    @Override
    public void askToEnd(Signal signal) {
        root.endSteps();
        whileSrunRuns(nodeIsLost ? Duration.ZERO : grace.plus(KILL_PATIENCE), srun::destroy);
    }

    @Override
    public @Nullable Cause review(Cause cause) {
        if (root.collector().isCancelled()) {
            return Slurm.CANCELLED;
        } else if (cause.signal() != 0) {
            // The ranks have their grace after "wireup kill", but scripts know it by the status of a killed srun.
            return Cause.interrupt(Signal.KILL, cause.message());
        } else if (cause.rank() >= 0 || cause.isFenceTimeout() || isNodesOwnWord(cause) || nodeIsLost) {
            hasLostARank |= cause.rank() >= 0;
            return cause;
        } else if (srunStatus == RUNNING && launched && !cause.host().isEmpty()) {
            whileSrunRuns(LOST_NODE_PATIENCE, () -> {
                nodeIsLost = true;
                termination.fail(cause);
            });
            return null;
        } else if (srunStatus == 0 && !launched) {
            return cause.withMessage("not every node has joined the step; is the plugin in each one's plugstack.conf?");
        }
        // An srun that has failed has said why.
        hasLostARank = false;
        return srunStatus > 0 ? null : cause;
    }

    @Override
    public void finish() {
        if (srunStatus > 0 && !hasLostARank) {
            termination.follow(Cause.of("error", srunStatus, "srun exited with status " + srunStatus));
        }
    }

    /** Lets srun exit. */
    void answer(int status) throws IOException {
        if (srunStatus != KILLED) {
            toSrun.write(status);
        }
    }

    /** Such as a rank that needs PMIx where none is offered. Slurm knows nothing of it. */
    private static boolean isNodesOwnWord(Cause cause) {
        return !cause.host().isEmpty() && !cause.isLostNode();
    }

    private void whileSrunRuns(Duration delay, Runnable action) {
        mailbox.after(delay, () -> {
            if (srunStatus == RUNNING) {
                action.run();
            }
        });
    }

    private static int readStatus() {
        try (var fromSrun = new FileInputStream("/proc/self/fd/5")) {
            return fromSrun.read();
        } catch (IOException e) {
            return KILLED;
        }
    }
}
