package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.batch.SlurmCancellation;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.spec.Diagnostics;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.status.StatusText;
import dev.wireup.tree.Shape;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A step's root, beside srun. It names the cause of a failure, and sees that srun ends and with which status. */
final class SlurmRoot implements ClientHost, RankStateCollector.Listener {
    /** A prolog may hold a node back. */
    private static final Duration JOIN_TIMEOUT = Duration.ofMinutes(5);

    /** Slurm watches its nodes itself, and stops the agents when it suspends a job. */
    private static final Duration NO_NODE_TIMEOUT = Duration.ofDays(36_500);

    /** When Slurm kills a step, its agents go just before srun does. They are not the cause then. */
    private static final Duration LOST_NODE_PATIENCE = Duration.ofSeconds(1);

    private static final Duration KILL_PATIENCE = SlurmTasks.GRACE.plusSeconds(2);

    /** Less than srun waits for our answer. */
    private static final Duration READER_PATIENCE = Duration.ofSeconds(8);

    private final ProcessHandle srun;
    private final Stderr stderr;
    private final long startNanos = System.nanoTime();
    private final PluginArguments arguments;
    private final Diagnostics diagnostics;
    private final RootService service;
    private final RankStateCollector collector;
    private final Runnable removeSocket;
    private final ClientStep client;
    private final CountDownLatch srunEnding = new CountDownLatch(1);
    private volatile boolean launched;
    private volatile boolean cancelled;
    private boolean announced;

    SlurmRoot(PluginArguments arguments) throws IOException, UsageException {
        srun = ProcessHandle.of(arguments.srunPid()).orElseThrow();
        this.arguments = arguments;
        stderr = new Stderr(srun::destroy);
        // Better refused once here than by every node.
        arguments.protocol();
        diagnostics = Diagnostics.of(arguments.environment());
        // Our stdout is the socket to srun.
        diagnostics.files().check(arguments.directory(), Set.of(2));
        StepSpec spec = specOf(arguments);
        service = RootService.start(
                new InetSocketAddress(0).getAddress(),
                new TreeSettings(
                        Shape.Crossover.DEFAULT.shapeFor(arguments.nodeCount()), nodeTimeoutOf(arguments), List.of()));
        collector = RankStateCollector.at(service, this);
        client = new MpiPlugin(Embeddings.at(
                        service, null, PmixSettings::byDefault, new StepMonitoring(diagnostics::recording, collector)))
                .clientPrelaunch(spec, this);
        removeSocket = StatusServer.open(
                service,
                StatusServer.FOLDER.resolve(StatusServer.PREFIX + srun.pid() + "-" + Entropy.hex(3)),
                new StatusServer.Subject(
                        srun.pid(),
                        "srun " + ByteStrings.readable(arguments.program()),
                        arguments.size(),
                        collector,
                        srun::destroy));
        if (!diagnostics.fenceWarning().isZero()) {
            collector.warnAfter(diagnostics.fenceWarning());
        }
    }

    void run() throws IOException {
        var toSrun = new FileOutputStream(FileDescriptor.out);
        toSrun.write((client.ticket() + "\n").getBytes(UTF_8));
        int status = new FileInputStream(FileDescriptor.in).read();
        srunEnding.countDown();
        // Each node has waited for us to hear its exits before it told srun.
        StepFailure failure = client.fini(Duration.ZERO).failure().orElse(null);
        service.stop();
        removeSocket.run();
        if (status >= 0) {
            int ours = failure == null ? status : conclude(failure, status);
            ours = record(failure, ours);
            toSrun.write(stderr.flush(READER_PATIENCE) ? ours : Math.max(1, ours));
        }
    }

    @Override
    public void stageReached(StepStage stage) {
        if (stage == StepStage.LAUNCHED) {
            launched = true;
        }
    }

    @Override
    public void stepFailed(StepFailure failure) {
        collector.noteEnding();
        cancelled = collector.isCancelled();
        new Thread(() -> endStep(failure)).start();
    }

    /** Our stdout is the socket to srun, so all text goes to stderr. */
    @Override
    public void logged(boolean toStderr, String text) {
        stderr.write((text.endsWith("\n") ? text : text + "\n").getBytes(ISO_8859_1));
    }

    @Override
    public void spawnRequested(SpawnRequest request) {
        say("rank " + request.parentRank() + " cannot spawn under srun; start the job with mpiexec");
        request.refuse("use mpiexec to spawn");
    }

    @Override
    public void onTrace(int step, int rank, String text) {
        say("[" + rank + "] " + text);
    }

    @Override
    public void onLongWait(StepView step) {
        say(StatusText.ofWait(step));
    }

    private void say(String message) {
        stderr.say(message);
    }

    private Cause causeOf(StepFailure failure) {
        return cancelled ? SlurmCancellation.CAUSE : Cause.of(failure, 0, "");
    }

    /** Returns the status, which is no success if a file cannot be written. */
    private int record(@Nullable StepFailure failure, int status) {
        Cause cause = status == 0
                ? null
                : failure != null && causeOf(failure).status() == status
                        ? causeOf(failure)
                        : Cause.of("error", status, "srun exited with status " + status);
        try {
            if (diagnostics.files().any()) {
                diagnostics
                        .files()
                        .write(
                                arguments.directory(),
                                new JobRecord(startNanos, cause, List.of(), "", arguments.size(), collector.records()));
            }
            return status;
        } catch (IOException e) {
            say(String.valueOf(e.getMessage()));
            return Math.max(1, status);
        }
    }

    /** It is the tree's, which the step only borrows. */
    private static Duration nodeTimeoutOf(PluginArguments arguments) throws UsageException {
        Duration timeout = NO_NODE_TIMEOUT;
        for (String argument : arguments.arguments()) {
            String[] parts = argument.split("=", 2);
            if (parts[0].equals("node-timeout")) {
                timeout = Values.seconds("the plugin's node-timeout", parts[parts.length - 1]);
            }
        }
        if (timeout.toSeconds() < 1) {
            throw new UsageException("the plugin's node-timeout must be a second or more");
        }
        return timeout;
    }

    private static StepSpec specOf(PluginArguments arguments) throws UsageException {
        StepSpec spec = StepSpec.ofSize(arguments.size()).withJoinTimeout(JOIN_TIMEOUT);

        for (String argument : arguments.arguments()) {
            String[] parts = argument.split("=", 2);
            String name = "the plugin's " + parts[0];
            String operand = parts[parts.length - 1];
            spec = switch (parts[0]) {
                case "default", "java", "node-timeout" -> spec;
                case "join-timeout" -> spec.withJoinTimeout(Values.seconds(name, operand));
                case "fence-timeout" -> spec.withFenceTimeout(Values.seconds(name, operand));
                default ->
                    throw new UsageException(
                            "plugstack.conf gives the plugin an unknown argument, " + UsageException.quoted(argument));
            };
        }
        // The admin's default reaches steps that are no MPI programs, and those must end as they always did.
        return arguments.isByDefault() ? spec.withIndependentExits() : spec;
    }

    private synchronized int conclude(StepFailure failure, int srunStatus) {
        if (!launched && failure.rank().isEmpty() && !announced && srunStatus == 0) {
            say("not every node has joined the step; is the plugin in each one's plugstack.conf?");
            return failure.exitStatus();
        } else if (!announced && failure.rank().isEmpty() && srunStatus != 0) {
            return srunStatus;
        }
        announce(failure);
        return causeOf(failure).status();
    }

    /** The agents end their own tasks. Slurm must end those of an agent that is lost or stuck. */
    private void endStep(StepFailure failure) {
        boolean lostNode =
                launched && failure.rank().isEmpty() && failure.host().isPresent();
        if (!lostNode && srunEnding.getCount() > 0) {
            announce(failure);
        }
        Waits.latch(srunEnding, lostNode ? LOST_NODE_PATIENCE : KILL_PATIENCE);
        synchronized (this) {
            if (srunEnding.getCount() > 0) {
                announce(failure);
                srun.destroy();
            }
        }
    }

    private synchronized void announce(StepFailure failure) {
        if (!announced) {
            announced = true;
            Cause cause = causeOf(failure);
            say(cause.message()
                    + collector
                            .hintAbout(0, cause.rank())
                            .map(hint -> "; hint: " + hint)
                            .orElse(""));
        }
    }
}
