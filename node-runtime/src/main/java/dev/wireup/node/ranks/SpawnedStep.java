package dev.wireup.node.ranks;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.RankStarter;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This machine's ranks of a spawned step. They all start, or none is left. Main thread only; what waits for the
 * programs' files runs on another, so that the job can still be ended meanwhile.
 */
final class SpawnedStep {
    /** A program that takes longer to load counts as started, and any failure of it is then a rank's. */
    private static final Duration EXEC_PATIENCE = Duration.ofSeconds(10);

    private final NodeShare nodeShare;
    private final Machine machine;
    private final JobControl control;
    private final RankStarter starter;
    private final BitSet takenSlots;
    private final Consumer<String> onRefused;
    private final Set<Integer> pids = new HashSet<>();
    private @Nullable JoinedStep share;
    private @Nullable List<Runnable> heldExits = new ArrayList<>();
    private @Nullable Runnable onCleared;
    private boolean closed;

    /** One part of the start. */
    private interface Part {
        void run() throws IOException;
    }

    /** {@code takenSlots} are those of all the machine's ranks. After {@code onRefused}, {@link #clear} must follow. */
    SpawnedStep(
            NodeShare nodeShare,
            Machine machine,
            JobControl control,
            RankStarter starter,
            BitSet takenSlots,
            Consumer<String> onRefused) {
        this.nodeShare = nodeShare;
        this.machine = machine;
        this.control = control;
        this.starter = starter;
        this.takenSlots = takenSlots;
        this.onRefused = onRefused;
    }

    void begin() {
        LaunchSpec launch = machine.launch().ofChildren(nodeShare.programs());
        Workers.start(() -> {
            Map<Integer, Linkage> linkages = Protocols.linkagesOf(launch, nodeShare.ranks(), machine.caller());
            goOn(() -> join(launch, linkages));
        });
    }

    void confirm() {
        List<Runnable> held = requireNonNull(heldExits);
        heldExits = null;
        held.forEach(Runnable::run);
    }

    void clear(Runnable done) {
        onCleared = done;
        pids.forEach(pid -> control.children().tree().signalRank(pid, Signal.KILL.number()));
        if (share != null) {
            share.removeSocket().run();
        }
        checkCleared();
    }

    void close() {
        closed = true;
        if (share != null) {
            share.node().close();
        }
    }

    /** From any thread. The part is dropped if the step or the job has ended by its turn. */
    private void goOn(Part part) {
        control.mailbox().post(() -> {
            try {
                if (onCleared == null
                        && !closed
                        && !control.termination().hasCause()
                        && !control.children().isSealed()) {
                    part.run();
                }
            } catch (IOException e) {
                onRefused.accept(String.valueOf(e.getMessage()));
            }
        });
    }

    private void join(LaunchSpec launch, Map<Integer, Linkage> linkages) throws IOException {
        JoinedStep joined =
                machine.joiner().join(nodeShare.ticket(), launch, machine.name(), nodeShare.ranks(), linkages);
        share = joined;
        joined.whenReady(() -> goOn(() -> start(joined)));
    }

    private void start(JoinedStep joined) throws IOException {
        var launcher = new RankLauncher(joined, nodeShare.routes(), machine, starter, takenSlots);
        Descriptors.Ends lifeline = Descriptors.pipe();
        try {
            for (int local = 0; local < nodeShare.routes().size(); local++) {
                start(launcher, local, lifeline.writing());
            }
        } catch (IOException e) {
            Descriptors.close(lifeline.reading());
            throw e;
        } finally {
            Descriptors.close(lifeline.writing());
            joined.removeSocket().run();
        }
        Workers.start(() -> {
            Descriptors.awaitReadable(lifeline.reading(), EXEC_PATIENCE);
            Descriptors.close(lifeline.reading());
            goOn(() -> reportStarts(launcher));
        });
    }

    private void start(RankLauncher launcher, int local, int lifeline) throws IOException {
        int pid = launcher.start(local, lifeline);
        pids.add(pid);
        takenSlots.set(launcher.slotOf(local));
        control.children().tree().rankStarted(pid);
        control.children().watch(pid, waitStatus -> onExit(launcher, local, pid, waitStatus));
    }

    /** The step's root hears of the ranks only if all have started. */
    private void reportStarts(RankLauncher launcher) throws IOException {
        JoinedStep joined = launcher.share();
        for (int local = 0; local < nodeShare.routes().size(); local++) {
            Optional<String> whyNot = launcher.whyNotStarted(local);
            if (whyNot.isPresent()) {
                throw new IOException(
                        joined.named(joined.node().stepdTask(local).rank()) + " " + whyNot.get());
            }
        }
        joined.pids().forEach((local, pid) -> joined.node().taskStarted(local, pid));
    }

    private void onExit(RankLauncher launcher, int local, int pid, int waitStatus) {
        pids.remove(pid);
        takenSlots.clear(launcher.slotOf(local));
        Runnable report = () -> launcher.share().node().taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
        if (heldExits != null) {
            heldExits.add(report);
        } else if (onCleared == null) {
            report.run();
        }
        checkCleared();
    }

    private void checkCleared() {
        if (onCleared != null && pids.isEmpty()) {
            close();
            onCleared.run();
        }
    }
}
