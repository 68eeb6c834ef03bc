package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Exit;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.StepSpec;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Supervisor;
import dev.wireup.supervisor.job.Tasks;
import dev.wireup.supervisor.job.TreeJobRoot;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.Shape;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.BarrierTaskInfo;
import org.apache.spark.TaskContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The stage's supervisor. It has a thread in the task of rank 0, until every rank has ended. */
final class StageRoot implements Tasks, JobOutput {
    private static final Logger LOG = LoggerFactory.getLogger(MpiStage.class);
    private static final int LAST_SIGNAL = 64;
    private static final long CLOSE_SECONDS = 10;

    private final Mailbox mailbox = new Mailbox();
    private final TextLog libraryText = new TextLog("the MPI library");
    private final Path statusSocket;
    private final TreeJobRoot root;
    private final Supervisor supervisor;
    private final CompletableFuture<String> ticket = new CompletableFuture<>();
    private final CompletableFuture<Optional<Cause>> verdict = new CompletableFuture<>();
    private final CompletableFuture<List<String>> lastLines = new CompletableFuture<>();
    private final CompletableFuture<Optional<Cause>> ended;
    private boolean closed;

    StageRoot(BarrierTaskContext task, String host, Program program, JobSettings settings)
            throws IOException, UsageException {
        BarrierTaskInfo[] tasks = task.getTaskInfos();
        // An executor may run several stages, and the id of this thread is as unique as a process's.
        long id = Long.parseLong(
                Path.of("/proc/thread-self").toRealPath().toFile().getName());
        var job = new JobFacts(
                "Spark",
                id,
                "spark " + ByteStrings.readable(ByteStrings.ofText(String.join(" ", program.command()))),
                host,
                ByteStrings.ofText(System.getProperty("user.dir")),
                System.nanoTime(),
                Duration.ZERO,
                settings,
                StepPlan.unplaced(tasks.length));
        settings.files().check(job.directory(), Set.of());
        long hosts = Stream.of(tasks)
                .map(each -> each.address().replaceFirst(":\\d+$", ""))
                .distinct()
                .count();
        // The tasks meet twice before the last node has joined, and their own message says more.
        StepSpec first = StepSpec.ofSize(tasks.length)
                .withJoinTimeout(program.joinTimeout().multipliedBy(2).plusMinutes(1));
        RootService service = RootService.start(
                InetAddress.getByName(host),
                new TreeSettings(Shape.Crossover.DEFAULT.shapeFor((int) hosts), program.nodeTimeout(), List.of())
                        .withPorts(settings.ports())
                        .withEncryption(settings.encryption()));
        statusSocket = StatusServer.socketFor(id);
        root = new TreeJobRoot(job, service, first, null, statusSocket);
        supervisor = new Supervisor(job, root, this, mailbox);
        ended = Threads.supply("supervisor", this::supervise);
    }

    Path statusSocket() {
        return statusSocket;
    }

    String ticket(TaskContext task) {
        return Threads.await(task, ticket);
    }

    /** Waits until no rank runs. After a failure, {@link #explain} must follow. */
    Optional<Cause> awaitVerdict(TaskContext task) {
        return Threads.await(task, verdict);
    }

    /** Returns the whole message, once the report has been written with the culprit's last lines. */
    String explain(TaskContext task, List<String> lines) {
        lastLines.complete(lines);
        Cause cause = Threads.await(task, ended).orElseThrow();
        // Open MPI sends some of its errors to the root, and not to a rank's stderr.
        return supervisor.explain(cause)
                + TextLog.quote("rank " + cause.rank() + "'s stderr", lines)
                + libraryText.quote();
    }

    void close() {
        mailbox.post(() -> {
            closed = true;
            supervisor.termination().orphan();
        });
        lastLines.complete(List.of());
        ended.exceptionally(error -> Optional.empty())
                .completeOnTimeout(Optional.empty(), CLOSE_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    @Override
    public void start(StepPlan step, String given, Consumer<String> onRefused) {
        ticket.complete(given);
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        mailbox.await(() -> !hasSteps.getAsBoolean() || closed);
    }

    @Override
    public void askToEnd(Signal signal) {
        // A stage that has not begun has no rank to wait for.
        ticket.completeExceptionally(new StageFailure(
                requireNonNull(supervisor.termination().cause()).message()));
        root.endSteps();
    }

    /** Process.waitFor gives the same number for a signal as for a status. */
    @Override
    public Cause review(Cause cause) {
        int signal = Exit.signalIn(cause.status());
        boolean ambiguous = cause.kind().equals("exit") && signal >= 1 && signal <= LAST_SIGNAL;
        return ambiguous ? cause.withMessage(cause.message() + " or " + ExitStatus.signalled(signal)) : cause;
    }

    @Override
    public void trace(String line) {
        LOG.warn("{}", line);
    }

    @Override
    public void print(boolean toStderr, String text) {
        libraryText.read(new ByteArrayInputStream(text.getBytes(ISO_8859_1)));
    }

    /** Only the culprit's are asked for. */
    @Override
    public List<String> lastLinesOf(int step, int rank) {
        return lastLines.getNow(List.of());
    }

    /** The culprit's last lines are in its own task, which has first to be told. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It never completes with an error.
    public void drain(Runnable done) {
        Cause cause = supervisor.termination().cause();
        if (cause == null) {
            done.run();
        } else {
            verdict.complete(Optional.of(cause));
            lastLines.thenRun(done);
        }
    }

    private Optional<Cause> supervise() {

        try {
            supervisor.run(this);
            Optional<Cause> cause = Optional.ofNullable(supervisor.termination().cause());
            verdict.complete(cause);
            return cause;
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts the supervisor", e);
        } finally {
            root.stop();
            // Whoever still waits for one of these would do so for ever.
            ticket.completeExceptionally(new StageFailure("the stage was ended before it began"));
            verdict.completeExceptionally(new StageFailure("the stage's supervisor has failed"));
        }
    }
}
