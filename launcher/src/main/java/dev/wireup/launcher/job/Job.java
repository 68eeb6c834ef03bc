package dev.wireup.launcher.job;

import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.output.Output;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.SystemError;
import dev.wireup.stepd.process.ProcessTree;
import dev.wireup.stepd.process.Reaper;
import dev.wireup.stepd.process.Signal;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One job from start to end. It is a host like any other: for PMI it uses only the public hooks. */
public final class Job {
    private static final int FAILURE = 1;
    private static final int TIMED_OUT = 124;

    /** For a reader that is reading to get the end of abandoned output. */
    private static final Duration LAST_CHANCE = Duration.ofMillis(500);

    /** A reader may close once it has all that it wants. That fails only a job that then goes on, or writes more. */
    private static final Duration CLOSED_READER_PATIENCE = Duration.ofSeconds(1);

    private final JobSpec spec;
    private final FrontEnd frontEnd;
    private final String host;
    private final int size;
    private final Mailbox mailbox = new Mailbox();
    private final ProcessTree processes = new ProcessTree();
    private final Events events = new Events();
    private final ClientStep client;
    private final NodeStep node;
    private final Output output;
    private final Ending ending;
    private final RankLauncher launcher;
    private final CleanUp cleanUp;

    /** Sets the job up, and starts no rank. */
    public Job(JobSpec spec, FrontEnd frontEnd, String lib) throws IOException {
        this.spec = spec;
        this.frontEnd = frontEnd;
        host = frontEnd.caller().host();
        size = spec.appnums().size();
        var plugin = new MpiPlugin();
        client = plugin.clientPrelaunch(StepSpec.ofSize(size), failure -> mailbox.post(() -> onStepFailed(failure)));
        node = plugin.stepdPrefork(client.ticket(), nodeSpec(), failure -> {});
        output = new Output(
                spec.streams(), size, host, frontEnd.caller().origin().directory(), events);
        ending = new Ending(mailbox, processes, spec.grace(), output::announce);
        launcher = new RankLauncher(spec, frontEnd.caller(), output, lib);
        cleanUp = new CleanUp(mailbox, processes, ending, output);
        output.start();
    }

    /** Returns the exit status, when every process has gone and all output is out. */
    public int run() throws InterruptedException {
        frontEnd.listen(events);
        if (!spec.timeout().isZero()) {
            mailbox.after(spec.timeout(), this::onTimeout);
        }
        startRanks(new Reaper(events));
        mailbox.await(() -> !processes.hasRanks() || ending.isGraceOver());
        if (!cleanUp.run()) {
            ending.fail(FAILURE, "some of the job's processes on " + host + " cannot be killed");
        }
        // If the step was cut short, the hooks now fail it, but the cause of that has come first.
        client.fini(Duration.ZERO).failure().ifPresent(this::onStepFailed);
        awaitOutput(output::drain);
        awaitOutput(output::stop);
        return ending.status();
    }

    private void startRanks(Reaper reaper) throws InterruptedException {
        reaper.start();
        for (int rank = 0; rank < size; rank++) {
            mailbox.await(() -> !mailbox.isClockStopped() || ending.hasCause());
            if (ending.hasCause()) {
                break;
            }
            try {
                processes.rankStarted(launcher.start(node.stepdTask(rank)), rank);
                reaper.childStarted();
            } catch (IOException e) {
                ending.fail(FAILURE, named(rank) + " cannot be started: " + e.getMessage());
            }
        }
        reaper.seal();
        processes.leaveRanksSession();
        frontEnd.scratch().remove();
        // Then the front end stops taking what the user types as soon as no rank can read it.
        Descriptors.close(frontEnd.caller().stdin());
    }

    private void awaitOutput(Consumer<Runnable> step) throws InterruptedException {
        var done = new AtomicBoolean();
        step.accept(() -> mailbox.post(() -> done.set(true)));
        mailbox.await(() -> done.get() || ending.isOutputAbandoned());
        mailbox.await(done::get, LAST_CHANCE);
    }

    private void onExit(int pid, int waitStatus) {
        Integer rank = processes.processEnded(pid);
        if (rank == null) {
            return;
        }
        if (waitStatus != 0) {
            launcher.whyNotStarted(rank).ifPresent(why -> ending.fail(waitStatus >> 8, named(rank) + " " + why));
        }
        node.taskExited(rank, ExitStatus.fromWaitStatus(waitStatus));
    }

    private void onSignal(Signal signal) {
        if (signal.endsJob()) {
            ending.interrupt(signal, frontEnd.caller().endedBy(signal));
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            mailbox.setClockStopped(signal == Signal.TSTP);
            // The kernel ignores TSTP for a process whose parent is in another session.
            processes.signalAll(signal == Signal.TSTP ? Signal.STOP : Signal.CONT);
        } else {
            processes.signalRanks(signal);
        }
    }

    private void onStepFailed(StepFailure failure) {
        ending.fail(failure.exitStatus(), failure.message());
    }

    private void onWriteFailed(String destination, SystemError error) {
        int status = error.errno() == SystemError.EPIPE ? Signal.PIPE.exitStatus() : FAILURE;
        ending.fail(
                status, "cannot write the job's output to " + destination + " on " + host + ": " + error.getMessage());
    }

    private void onTimeout() {
        String limit = BigDecimal.valueOf(spec.timeout().toMillis(), 3)
                .stripTrailingZeros()
                .toPlainString();
        String message = "the job timed out after " + limit + " s";
        List<Integer> running = processes.runningRanks();
        if (running.isEmpty()) {
            message += " on " + host;
        } else {
            String others = running.size() == 1 ? " was" : " and " + (running.size() - 1) + " more were";
            message += "; " + named(Collections.min(running)) + others + " still running";
        }
        ending.timeOut(TIMED_OUT, message);
    }

    private String named(int rank) {
        return "rank " + rank + " on " + host;
    }

    private NodeSpec nodeSpec() throws IOException {
        var ranks = new ArrayList<Integer>();
        for (int rank = 0; rank < size; rank++) {
            ranks.add(rank);
        }
        NodeSpec plain = NodeSpec.of(host, ranks).withAppnums(spec.appnums());
        return spec.pmiPort()
                ? plain.withPmiPort()
                : plain.withListener(frontEnd.scratch().listen());
    }

    private final class Events implements FrontEnd.Listener, Reaper.Listener, Output.Listener {
        @Override
        public void onWriteFailed(String destination, SystemError error) {
            mailbox.post(() -> Job.this.onWriteFailed(destination, error));
        }

        @Override
        public void onReaderGone(String destination) {
            mailbox.post(() -> mailbox.after(CLOSED_READER_PATIENCE, () -> {
                if (processes.hasRanks()) {
                    Job.this.onWriteFailed(destination, new SystemError(SystemError.EPIPE));
                }
            }));
        }

        @Override
        public void onSignal(Signal signal) {
            mailbox.post(() -> Job.this.onSignal(signal));
        }

        @Override
        public void onGone() {
            mailbox.post(ending::orphan);
        }

        @Override
        public void onExit(int pid, int waitStatus) {
            mailbox.post(() -> Job.this.onExit(pid, waitStatus));
        }

        @Override
        public void onChildless() {
            mailbox.post(cleanUp::onChildless);
        }
    }
}
