package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.RankStarter;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.NodeStep;
import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This machine's ranks of one step. The start goes in parts, so that the job can be ended or suspended between any two.
 * Main thread only.
 *
 * <p>A spawned step is provisional: if a rank cannot start, the spawn is refused and the job goes on. So its root hears
 * of starts only when all have succeeded, and of exits only when every node's have.
 */
final class LocalStep {
    /** A program that takes longer to load counts as started, and any failure of it is then a rank's. */
    private static final Duration EXEC_PATIENCE = Duration.ofSeconds(10);

    private final NodeShare share;
    private final LocalRanks node;
    private final Mailbox mailbox;
    private final Termination termination;
    private final boolean provisional;
    private final Set<Integer> pids = new HashSet<>();
    private @Nullable Binder binder;
    private @Nullable Consumer<Optional<String>> answer;
    private @Nullable JoinedStep joined;
    private @Nullable List<Runnable> heldExits;
    private Descriptors.@Nullable Ends lifeline;
    private @Nullable Runnable onCleared;
    private boolean over;

    /** One part of the start. */
    private interface Part {
        void run() throws IOException;
    }

    LocalStep(NodeShare share, LocalRanks node, Consumer<Optional<String>> answer) {
        this.share = share;
        this.node = node;
        this.answer = answer;
        mailbox = node.control.mailbox();
        termination = node.control.termination();
        provisional = share.step() > 0;
        heldExits = provisional ? new ArrayList<>() : null;
    }

    void begin() {
        LaunchSpec launch = provisional
                ? node.machine.launch().ofChildren(share.programs(), share.binding())
                : share.isFirst()
                        ? node.machine.launch()
                        : node.machine.launch().ofRestart(share.programs());
        mailbox.runAside(() -> {
            Programs programs =
                    Programs.read(launch, share.ranks(), node.machine.caller().directoryPath());
            return unlessOver(() -> join(launch, programs));
        });
    }

    boolean hasRanks() {
        return !pids.isEmpty();
    }

    void confirm() {
        List<Runnable> held = Objects.requireNonNullElse(heldExits, List.of());
        heldExits = null;
        held.forEach(Runnable::run);
    }

    void startNoMore() {
        over = true;
    }

    void clear(Runnable done) {
        over = true;
        onCleared = done;
        pids.forEach(pid -> node.control.children().signalRank(pid, Signal.KILL.number()));
        checkCleared();
    }

    void close() {
        over = true;
        answer(Optional.of("the job is ending"));
        node.binders.remove(binder);
        if (lifeline != null) {
            Descriptors.close(lifeline.reading());
            Descriptors.close(lifeline.writing());
            lifeline = null;
        }
        if (joined != null) {
            joined.removeSocket().run();
            joined.node().close();
        }
    }

    private Runnable unlessOver(Part part) {
        return () -> {
            try {
                if (!over && !termination.hasCause() && !node.control.children().isSealed()) {
                    part.run();
                }
            } catch (IOException e) {
                // A bare error number needs its context, and one of several nodes its name.
                boolean unclear = e instanceof SystemError
                        || share.ranks().size() < node.machine.launch().size();
                String where = unclear && !provisional && answer != null
                        ? "cannot set the job up on " + node.machine.name() + ": "
                        : "";
                if (!answer(Optional.of(where + e.getMessage()))) {
                    termination.fail(Termination.FAILURE, String.valueOf(e.getMessage()));
                }
            }
        };
    }

    /** Returns false if the answer has been given before. */
    private boolean answer(Optional<String> refusal) {
        Consumer<Optional<String>> asker = answer;
        answer = null;
        if (asker != null) {
            asker.accept(refusal);
        }
        return asker != null;
    }

    private void join(LaunchSpec launch, Programs programs) throws IOException {
        Caller caller = node.machine.caller();
        var site = new Binder.Site(
                Topology.ofThisMachine(caller.cpus()),
                caller.filesIn(caller.shell().directory()),
                node.binders);
        var binder = new Binder(launch.binding(), site, share.ranks(), () -> launch.environmentsOf(share.ranks()));
        var cpusByRank = new HashMap<Integer, List<Integer>>();
        for (int local = 0, rank = share.ranks().lowest();
                rank >= 0;
                local++, rank = share.ranks().after(rank)) {
            if (!binder.cpusOf(local).isEmpty()) {
                cpusByRank.put(rank, binder.cpusOf(local));
            }
        }
        JoinedStep step = node.joiner.join(share.ticket(), launch, share.ranks(), programs, cpusByRank);
        joined = step;
        var launcher = new RankLauncher(step, share, node.machine, node.starter, binder);
        this.binder = binder;
        node.binders.add(binder);
        if (provisional) {
            lifeline = Descriptors.pipe();
        } else {
            answer(Optional.empty());
        }
        step.whenReady(() -> mailbox.post(unlessOver(() -> startFrom(launcher, 0))));
    }

    private void startFrom(RankLauncher launcher, int local) throws IOException {
        if (mailbox.isClockStopped()) {
            mailbox.after(Duration.ZERO, unlessOver(() -> startFrom(launcher, local)));
            return;
        }
        start(launcher, local);
        if (local + 1 < share.routes().size()) {
            mailbox.post(unlessOver(() -> startFrom(launcher, local + 1)));
            return;
        }
        launcher.share().removeSocket().run();
        node.onStarted(share.step());
        Descriptors.Ends ends = lifeline;
        lifeline = null;
        if (ends != null) {
            Descriptors.close(ends.writing());
            mailbox.runAside(() -> {
                Descriptors.awaitReadable(ends.reading(), EXEC_PATIENCE);
                Descriptors.close(ends.reading());
                return unlessOver(() -> reportStarts(launcher));
            });
        }
    }

    private void start(RankLauncher launcher, int local) throws IOException {
        int pid;
        try {
            pid = launcher.start(local, lifeline == null ? RankStarter.NO_LIFELINE : lifeline.writing());
        } catch (IOException e) {
            throw new IOException(launcher.share().nameOf(local) + " cannot be started: " + e.getMessage(), e);
        }
        pids.add(pid);
        if (!provisional) {
            launcher.share().node().taskStarted(local, pid);
        }
        node.control.children().watchRank(pid, (waitStatus, usage) -> {
            pids.remove(pid);
            node.joiner.monitoring().noteUsage(pid, usage.cpuMicros(), usage.peakKibibytes());
            onExit(launcher, local, waitStatus);
        });
    }

    private void reportStarts(RankLauncher launcher) throws IOException {
        for (int local = 0; local < share.routes().size(); local++) {
            Optional<String> whyNot = launcher.whyNotStarted(local);
            if (whyNot.isPresent()) {
                throw new IOException(whyNot.get());
            }
        }
        launcher.share().pids().forEach((local, pid) -> launcher.share().node().taskStarted(local, pid));
        answer(Optional.empty());
    }

    private void onExit(RankLauncher launcher, int local, int waitStatus) {
        Objects.requireNonNull(binder).release(local);
        NodeStep step = launcher.share().node();
        int rank = step.stepdTask(local).rank();
        if (!provisional && waitStatus != 0) {
            launcher.whyNotStarted(local)
                    .ifPresent(why -> termination.fail(new Cause(
                            "exit", Math.max(1, waitStatus >> Byte.SIZE), why, 0, rank, node.machine.name(), 0)));
        }
        Runnable report = () -> {
            node.listener.onExited(share.step(), rank, waitStatus);
            step.taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
        };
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
