package dev.wireup.supervisor.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.names.RemoteNames;
import dev.wireup.stepd.watch.RankProcess;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.status.Diagnosis;
import dev.wireup.supervisor.status.Inspector;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job's root on a real tree, with the socket that {@code wireup status} asks. Any thread may call it. */
public final class TreeJobRoot implements JobRoot, RankStateCollector.Listener {
    private final JobFacts job;
    private final RootService service;
    private final StepSpec first;
    private final Path statusSocket;
    private final RankStateCollector collector;
    private final Inspector inspector;
    private final MpiPlugin plugin;
    private volatile @Nullable JobOutput output;
    private int held;

    /** Without a nameserver, published names stay in the job. */
    public TreeJobRoot(
            JobFacts job, RootService service, StepSpec first, @Nullable RemoteNames nameserver, Path statusSocket)
            throws IOException {
        this.job = job;
        this.service = service;
        this.statusSocket = statusSocket;
        Duration fenceTimeout = job.settings().fenceTimeout();
        this.first =
                job.settings().recovery().applyTo(fenceTimeout.isZero() ? first : first.withFenceTimeout(fenceTimeout));
        collector = RankStateCollector.at(service, this);
        inspector =
                new Inspector(collector, (step, rank) -> requireNonNull(output).lastLinesOf(step, rank));
        plugin = new MpiPlugin(
                Embeddings.at(service, nameserver, new StepMonitoring(job.settings()::recording, collector)));
    }

    public RankStateCollector collector() {
        return collector;
    }

    /** Has each {@link NodeSupervisor} end its tasks. */
    public void endSteps() {
        collector.endSteps("the job is ending");
    }

    @Override
    public Step open(Listener listener, JobOutput given, Runnable kill) throws IOException {
        output = given;
        var step = new TreeStep(first, listener, true);
        var subject = new StatusServer.Subject(
                job.id(), job.command(), job.first().size(), job.settings().debugging(), inspector, kill);
        // The ranks need not wait for it.
        service.loop().post(() -> StatusServer.open(service, statusSocket, subject));
        if (!job.settings().fenceWarning().isZero()) {
            collector.warnAfter(job.settings().fenceWarning());
        }
        return step;
    }

    @Override
    public Step reopen(int size, Listener listener) throws IOException {
        collector.beginAttempt();
        return new TreeStep(first.withSize(size), listener, true);
    }

    @Override
    public void noteEnding() {
        inspector.noteEnding();
        collector.noteEnding();
        if (job.settings().debugging().hold() != Recording.Hold.NOWHERE) {
            collector.release();
        }
    }

    @Override
    public Optional<RankStateCollector.Running> running() {
        try {
            return collector.running();
        } catch (IOException stopped) {
            return Optional.empty();
        }
    }

    @Override
    public Diagnosis why() {
        return inspector.why();
    }

    @Override
    public Diagnosis latestWhy() {
        return inspector.latest();
    }

    @Override
    public long bytesWritten() {
        return collector.bytesWritten().join();
    }

    @Override
    public String stacks() {
        return inspector.stacks(false, false);
    }

    @Override
    public Optional<String> hintAbout(int step, int rank) {
        return collector.hintAbout(step, rank);
    }

    @Override
    public void stop() {
        service.stop();
        statusSocket.toFile().delete();
    }

    @Override
    public List<List<RankRecord>> records() {
        return collector.records();
    }

    @Override
    public void onTrace(int step, int rank, String text) {
        requireNonNull(output).trace("[" + (step == 0 ? "" : step + ".") + rank + "] " + text);
    }

    @Override
    public void onLongWait(StepView step) {
        Workers.start(() -> {
            String warning = inspector.warningOf(step);
            if (!collector.isEnding()) {
                requireNonNull(output).announce(warning);
            }
        });
    }

    @Override
    public void onHeld(RankProcess process) {
        requireNonNull(output)
                .trace("rank " + process.rank() + " on " + process.host() + " is held, as pid " + process.pid());
        if (++held == job.first().size()) {
            requireNonNull(output)
                    .trace("every rank is held; 'wireup continue " + job.id() + "' on " + job.host()
                            + " releases them");
        }
    }

    private final class TreeStep implements Step, ClientHost {
        private final Listener listener;
        private final boolean isFirst;
        private final ClientStep client;

        TreeStep(StepSpec spec, Listener listener, boolean isFirst) throws IOException {
            this.listener = listener;
            this.isFirst = isFirst;
            client = plugin.clientPrelaunch(spec, this);
        }

        @Override
        public String ticket() {
            return client.ticket();
        }

        @Override
        public Optional<Cause> conclude() {
            return client.fini(Duration.ZERO).failure().map(Cause::of);
        }

        @Override
        public void stepFailed(StepFailure failure) {
            if (isFirst) {
                // A node may end its tasks before the supervisor's thread has heard why.
                collector.noteEnding();
            }
            listener.onFailed(Cause.of(failure));
        }

        @Override
        public void rankLost(StepFailure loss) {
            listener.onLoss(Cause.of(loss));
        }

        @Override
        public void stageReached(StepStage stage) {
            listener.onStage(stage);
        }

        @Override
        public void logged(boolean toStderr, String text) {
            requireNonNull(output).print(toStderr, text);
        }

        @Override
        public void spawnRequested(SpawnRequest request) {
            listener.onSpawn(new Spawn(
                    request.parentRank(),
                    request.programs(),
                    child -> new TreeStep(request.stepSpec(), child, false),
                    child -> request.accept(((TreeStep) child).client),
                    request::refuse));
        }
    }
}
