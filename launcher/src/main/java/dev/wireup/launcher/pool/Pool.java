package dev.wireup.launcher.pool;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.bootstrap.PoolDaemons;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.Version;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A pool from its start to its end. {@link #run} is the main thread's, and the rest any thread's. */
public final class Pool implements Termination.Listener {
    /** For the jobs that are ended with the pool. */
    private static final Duration JOBS_PATIENCE = Duration.ofSeconds(30);

    private final Command.StartPool spec;
    private final FrontEnd frontEnd;
    private final Mailbox mailbox = new Mailbox();
    private final JobControl control;
    private final PoolCapacity capacity;
    private final @Nullable PoolDaemons daemons;
    private final Admission admission;
    private final Path folder;
    private final PoolSocket socket;

    /** Claims the name, and starts nothing yet. */
    public Pool(Command.StartPool spec, FrontEnd frontEnd) throws IOException, UsageException {
        this.spec = spec;
        this.frontEnd = frontEnd;
        JobContext context = frontEnd.context();
        control = new JobControl(
                mailbox, new ChildTracker(context.parent(), mailbox), new Termination(mailbox, Duration.ZERO, this));
        capacity = new PoolCapacity(context.descriptorLimit(), () -> mailbox.post(() -> {}));
        boolean alone = spec.cluster().launcher() == ClusterSpec.Launcher.NONE;
        daemons = alone ? null : new PoolDaemons(spec.cluster(), context, control);
        admission = new Admission(spec, frontEnd, daemons);
        folder = Path.of(ByteStrings.text(context.scratch().keepFolder()));
        // The keeper follows this to remove the socket of a JVM that has been killed.
        Files.createSymbolicLink(folder.resolve("pool"), PoolSocket.pathOf(spec.name()));
        socket = PoolSocket.claim(spec.name());
    }

    /** Returns why it ended, if that was before it was ready. */
    public Optional<Cause> run() throws IOException, InterruptedException {
        Termination termination = control.termination();
        try {
            frontEnd.onEnd(this::stop);
            Workers.startJob(this::receive);
            if (daemons != null) {
                daemons.start();
            }
            if (!termination.hasCause()) {
                capacity.open();
                new WarmUp(spec.name(), frontEnd.caller(), control).run(spec.warmUp());
            }
            if (termination.hasCause()) {
                return Optional.ofNullable(termination.cause());
            }
            capacity.open();
            // See pool.c. It throws if nobody waits for it any more.
            Descriptors.write(frontEnd.caller().streams().stderr(), Descriptors.cString(""));
            if (!spec.idleTimeout().isZero()) {
                endIfIdle();
            }
            mailbox.await(termination::hasCause);
            return Optional.empty();
        } finally {
            shutDown();
        }
    }

    PoolCapacity capacity() {
        return capacity;
    }

    void requireUsable() throws ColdStart {
        // A CI step may have removed its TMPDIR, and the jobs' sockets go there.
        if (!Files.isDirectory(folder)) {
            throw ColdStart.withNotice("has lost its temporary folder");
        }
        // The limit is on the sum over all jobs, and the kernel would kill those that run when it is reached.
        ResourceLimits resources = frontEnd.caller().shell().resources();
        long limit = resources.limitOn(ResourceLimits.CPU_SECONDS).hard();
        Optional<Duration> used =
                limit < 0 ? Optional.empty() : ProcessHandle.current().info().totalCpuDuration();
        if (used.isPresent() && used.get().toMillis() / 1000.0 > limit / 2.0) {
            throw ColdStart.withNotice("has used half of its CPU time (ulimit -Ht)");
        }
    }

    Admission admission() {
        return admission;
    }

    /** The pool's own. */
    FrontEnd frontEnd() {
        return frontEnd;
    }

    JobTree openTree(JobSpec job, JobContext context) throws IOException, UsageException, InterruptedException {
        return daemons == null ? JobTree.open(job, context) : daemons.openTree(job, context);
    }

    /** As a byte string. */
    String describe() {
        List<Placement.Node> nodes = spec.cluster().nodes();
        List<String> lost = daemons == null ? List.of() : daemons.lostAmong(nodes);
        return frontEnd.caller().frontEnd().pid() + " Wireup " + Version.current() + ", " + nodes.size()
                + (nodes.size() == 1 ? " node" : " nodes")
                + (lost.isEmpty() ? "" : " (" + lost.size() + " lost, such as " + lost.get(0) + ")")
                + "; jobs: " + capacity.describe() + "\n";
    }

    void stop() {
        mailbox.post(() -> control.termination().fail(Termination.FAILURE, "the pool " + spec.name() + " was stopped"));
    }

    /** The thread that accepts a job runs it, which saves waking another. */
    private void receive() {
        socket.accept().ifPresent(accepted -> {
            try {
                Workers.startJob(this::receive);
            } catch (OutOfMemoryError noThread) {
                stop();
            }
            new PoolConnection(this, accepted).serve();
        });
    }

    private void endIfIdle() {
        capacity.closeIfIdleFor(spec.idleTimeout())
                .ifPresentOrElse(left -> mailbox.after(left, this::endIfIdle), this::stop);
    }

    private void shutDown() throws InterruptedException {
        socket.close();
        capacity.close().forEach(connection -> connection.end("the stop of the pool " + spec.name()));
        mailbox.await(capacity::isEmpty, JOBS_PATIENCE);
        if (daemons != null) {
            daemons.stop();
        }
    }
}
