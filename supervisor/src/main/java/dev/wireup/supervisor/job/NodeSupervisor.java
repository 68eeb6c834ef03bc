package dev.wireup.supervisor.job;

import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeHost;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.stepd.program.ProcessSignals;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.protocol.ProtocolChoice;
import dev.wireup.supervisor.spec.JobSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The supervisor's part on a node whose tasks something else starts. It chooses their protocol, and when the step fails
 * it sends them TERM, and KILL after the grace time. Any thread may call it.
 */
public final class NodeSupervisor implements NodeHost {
    /** More than the root waits for the stacks. */
    private static final Duration STACKS_PATIENCE = Duration.ofSeconds(40);

    private final JobSettings settings;
    private final BiConsumer<Duration, Runnable> later;
    private final StepMonitoring monitoring;
    private final Map<Integer, Task> running = new HashMap<>();
    private @Nullable Signal sent;
    private volatile @Nullable Cause failure;

    /** A task's processes. */
    public interface Task {
        /** Sends TERM or KILL to each. */
        void end(Signal signal);

        /** Sends any signal to the first. */
        void signal(int number);
    }

    private record ProcessTask(ProcessHandle process) implements Task {
        @Override
        public void end(Signal signal) {
            Stream.concat(Stream.of(process), process.descendants())
                    .toList()
                    .forEach(signal == Signal.KILL ? ProcessHandle::destroyForcibly : ProcessHandle::destroy);
        }

        @Override
        public void signal(int number) {
            ProcessSignals.send(process.pid(), number);
        }
    }

    public NodeSupervisor(JobSettings settings) {
        this(
                settings,
                (delay, action) -> CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS)
                        .execute(action));
    }

    /** {@code later} runs an action after a delay, without holding up its caller. */
    public NodeSupervisor(JobSettings settings, BiConsumer<Duration, Runnable> later) {
        this.settings = settings;
        this.later = later;
        monitoring = new StepMonitoring(settings::recording, null);
        monitoring.whenStepsAreEnded(() -> later.accept(Duration.ZERO, this::end));
    }

    /** What a node's tasks run, in byte strings. */
    public record Command(List<String> words, String directory, Map<String, String> environment) {}

    public NodeStep join(String ticket, NodeSpec spec, Command command) throws IOException {
        ProgramFile file =
                ProgramFile.of(command.directory(), command.words(), SearchPath.of(command.environment(), Map.of()));
        Linkage linkage = file.linkage();
        var pmix = new Embeddings.PmixSource() {
            @Override
            public PmixSettings settings() throws IOException {
                return PmixSettings.of("", PmixLibraries.of(file, command.environment()));
            }

            @Override
            public StepFacts facts(int size) {
                var program = new StepFacts.Program(size, command.words(), command.directory(), "");
                return new StepFacts(List.of(program), Map.of(), linkage != Linkage.MPICH, Map.of());
            }
        };
        return join(ticket, spec, linkage, Embeddings.with(pmix, monitoring));
    }

    /** For an embedder that knows more of the step. The embedding must have our {@link #monitoring}. */
    public NodeStep join(String ticket, NodeSpec spec, Linkage linkage, Embedding embedding) throws IOException {
        NodeSpec offered = ProtocolChoice.apply(spec, settings.protocol(), linkage, "WIREUP_PMI=pmi withholds that");
        return new MpiPlugin(embedding).stepdPrefork(ticket, offered, this);
    }

    public StepMonitoring monitoring() {
        return monitoring;
    }

    public void onStarted(int localRank, long pid) {
        ProcessHandle.of(pid).ifPresent(process -> onStarted(localRank, new ProcessTask(process)));
    }

    public synchronized void onStarted(int localRank, Task task) {
        running.put(localRank, task);
        if (sent != null) {
            task.end(sent);
        }
    }

    /** Before the hooks hear of it. {@code cancelled} says whether the batch system is behind it. */
    public synchronized void onExited(int localRank, BooleanSupplier cancelled) {
        running.remove(localRank);
        if (sent == null && cancelled.getAsBoolean()) {
            monitoring.noteCancelled();
        }
    }

    @Override
    public void stepFailed(StepFailure failure) {
        onFailed(Cause.of(failure));
    }

    /** If the root wants the stacks first, it says when it has them. */
    public void onFailed(Cause cause) {
        failure = cause;
        later.accept(settings.stacksOnTimeout() && cause.isFenceTimeout() ? STACKS_PATIENCE : Duration.ZERO, this::end);
    }

    @Override
    public synchronized void signalRequested(int localRank, int signal) {
        Optional.ofNullable(running.get(localRank)).ifPresent(task -> task.signal(signal));
    }

    /** As this node has heard it. Only the node knows that it has lost the root. */
    public Optional<Cause> failure() {
        return Optional.ofNullable(failure);
    }

    /** Harmless twice. */
    public synchronized void end() {
        if (sent == null) {
            send(Signal.TERM);
            later.accept(settings.grace(), () -> send(Signal.KILL));
        }
    }

    private synchronized void send(Signal signal) {
        sent = signal;
        running.values().forEach(task -> task.end(signal));
    }
}
