package dev.wireup.launcher.pool;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.PoolOptions;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.frontend.LaunchRequest;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.supervisor.spec.Version;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A pool from its start to its end. {@link #run} is the main thread's, and the rest any thread's. */
public final class Pool implements Termination.Listener {
    /** For the jobs that are ended with the pool. */
    private static final Duration JOBS_PATIENCE = Duration.ofSeconds(30);

    private final String name;
    private final Duration idleTimeout;
    private final Duration warmUp;
    private final boolean automatic;
    private final FrontEnd frontEnd;
    private final Mailbox mailbox = new Mailbox();
    private final JobControl control;
    private final PoolCapacity capacity;
    private final PoolHosts hosts;
    private final Admission admission;
    private final Path folder;
    private final PoolSocket socket;

    /** Claims the name, and starts nothing yet. */
    public Pool(Command.StartPool spec, FrontEnd frontEnd) throws IOException, UsageException {
        this(spec.name(), spec.idleTimeout(), spec.warmUp(), spec, frontEnd);
    }

    /** The same for a pool that has no hosts or options of its own. */
    public Pool(Command.AutomaticPool spec, FrontEnd frontEnd) throws IOException, UsageException {
        this(spec.name(), spec.idleTimeout(), spec.warmUp(), null, frontEnd);
    }

    private Pool(
            String name, Duration idleTimeout, Duration warmUp, Command.@Nullable StartPool asked, FrontEnd frontEnd)
            throws IOException, UsageException {
        this.name = name;
        this.idleTimeout = idleTimeout;
        this.warmUp = warmUp;
        this.frontEnd = frontEnd;
        automatic = asked == null;
        JobContext context = frontEnd.context();
        control = new JobControl(
                mailbox, new ChildTracker(context.parent(), mailbox), new Termination(mailbox, Duration.ZERO, this));
        capacity = new PoolCapacity(context.descriptorLimit(), automatic, () -> mailbox.post(() -> {}));
        hosts = new PoolHosts(asked == null ? null : asked.cluster(), context, control);
        admission = new Admission(asked == null ? PoolOptions.NONE : asked.options(), frontEnd, hosts);
        folder = Path.of(ByteStrings.text(context.scratch().keepFolder()));
        // The keeper follows this to remove the socket of a JVM that has been killed.
        Files.createSymbolicLink(folder.resolve("pool"), PoolSocket.pathOf(name));
        socket = PoolSocket.claim(name);
    }

    /** Returns why it ended, if that was before it was ready. */
    public Optional<Cause> run() throws IOException, InterruptedException {
        Termination termination = control.termination();
        try {
            frontEnd.onEnd(this::stop);
            Workers.startJob(this::receive);
            hosts.startGiven();
            if (!termination.hasCause()) {
                capacity.open();
                new WarmUp(name, frontEnd.caller(), control).run(warmUp);
            }
            if (termination.hasCause()) {
                return Optional.ofNullable(termination.cause());
            }
            capacity.open();
            // A NUL and the name tell pool-start.c that it is ready. It throws if nobody waits for that any more.
            Descriptors.write(frontEnd.caller().streams().stderr(), Descriptors.cString('\0' + name));
            endIfIdle();
            mailbox.await(termination::hasCause);
            return Optional.empty();
        } finally {
            shutDown();
        }
    }

    /** Nobody waits for an automatic pool, so it takes jobs at once, and warms up beside them. */
    public void runAutomatically() throws IOException, InterruptedException {
        try {
            frontEnd.onEnd(this::stop);
            Optional<JobSpec> first = FirstJob.read(frontEnd.caller(), admission);
            // The pool's variables are that job's.
            first.ifPresent(job -> hosts.sendOnly(SentVariables.of(job.launch())));
            Optional<ClusterSpec> needed =
                    first.map(JobSpec::cluster).filter(cluster -> cluster.launcher() != ClusterSpec.Launcher.NONE);
            needed.ifPresent(hosts::want);
            capacity.open();
            Workers.startJob(this::receive);
            StartNotes.remove(name);
            endIfIdle();
            if (needed.isEmpty() && FirstJob.staysHereByDefault(frontEnd.caller(), admission)) {
                // The user's jobs may work where these fail, so that ends only the warm-up.
                new WarmUp(name, frontEnd.caller(), hosts.newSubtask()).run(warmUp);
            }
            hosts.startAsWanted();
        } finally {
            shutDown();
        }
    }

    @Override
    public void onCause(Cause cause) {
        hosts.endSubtask(cause);
    }

    PoolCapacity capacity() {
        return capacity;
    }

    void requireUsable(LaunchRequest job) throws ColdStart {
        if (automatic && !job.product().equals(frontEnd.request().product())) {
            throw new ColdStart("it was of another Wireup folder");
        }
        // A CI step may have removed its TMPDIR, and the jobs' sockets go there.
        if (!Files.isDirectory(folder)) {
            throw unusable("has lost its temporary folder");
        }
        // The limit is on the sum over all jobs, and the kernel would kill those that run when it is reached.
        ResourceLimits resources = frontEnd.caller().shell().resources();
        long limit = resources.limitOn(ResourceLimits.CPU_SECONDS).hard();
        Optional<Duration> used =
                limit < 0 ? Optional.empty() : ProcessHandle.current().info().totalCpuDuration();
        if (used.isPresent() && used.get().toMillis() / 1000.0 > limit / 2.0) {
            throw unusable("has used half of its CPU time (ulimit -Ht)");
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
        return hosts.openTree(job, context);
    }

    /** As a byte string. */
    String describe() {
        return frontEnd.caller().frontEnd().pid() + " Wireup " + Version.current() + ", " + hosts.describe()
                + "; jobs: " + capacity.describe() + "\n";
    }

    /** An automatic pool makes way for a new one. */
    private ColdStart unusable(String why) {
        if (automatic) {
            mailbox.post(() -> {
                socket.close();
                capacity.close();
                stopOnceEmpty();
            });
        }
        return ColdStart.withNotice(why);
    }

    private void stopOnceEmpty() {
        if (capacity.isEmpty()) {
            stop();
        } else {
            mailbox.after(Duration.ofSeconds(1), this::stopOnceEmpty);
        }
    }

    void stop() {
        mailbox.post(() -> control.termination().fail(Termination.FAILURE, "the pool " + name + " was stopped"));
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
        if (!idleTimeout.isZero()) {
            capacity.closeIfIdleFor(idleTimeout)
                    .ifPresentOrElse(left -> mailbox.after(left, this::endIfIdle), this::stop);
        }
    }

    private void shutDown() throws InterruptedException {
        socket.close();
        capacity.close().forEach(connection -> connection.end("the stop of the pool " + name));
        mailbox.await(capacity::isEmpty, JOBS_PATIENCE);
        hosts.stop();
    }
}
