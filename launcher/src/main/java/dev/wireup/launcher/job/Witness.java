package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Output;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.report.Hints;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.status.StatusText;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells the user what a job is doing, and what it did. Main thread only, but for the observatory's calls. */
final class Witness implements RankStateCollector.Listener {
    private static final Duration SLOW_LAUNCH = Duration.ofSeconds(2);
    private static final Duration PROGRESS_PERIOD = Duration.ofMillis(500);

    private final JobSpec spec;
    private final JobContext context;
    private final Mailbox mailbox;
    private final RankStateCollector collector;
    private volatile Steps.@Nullable Parts parts;
    private final Path statusSocket;
    private volatile String hint = "";

    Witness(JobSpec spec, JobContext context, RootService service, Mailbox mailbox) throws IOException {
        this.spec = spec;
        this.context = context;
        this.mailbox = mailbox;
        statusSocket = Path.of(context.caller().mark().statusSocket());
        collector = RankStateCollector.at(service, this);
    }

    RankStateCollector collector() {
        return collector;
    }

    void begin(RootService service, Steps.Parts given, Runnable kill) {
        parts = given;
        String command = ByteStrings.readable(
                String.join(" ", spec.launch().programs().get(0).arguments()));

        var subject = new StatusServer.Subject(
                context.caller().mark().pid(), command, spec.launch().size(), collector, kill);
        // The ranks need not wait for it.
        service.loop().post(() -> StatusServer.open(service, statusSocket, subject));
        if (!spec.diagnostics().fenceWarning().isZero()) {
            collector.warnAfter(spec.diagnostics().fenceWarning());
        }
        if (given.output().isStderrATerminal()) {
            mailbox.after(SLOW_LAUNCH, this::showProgress);
        }
    }

    @Override
    public void onTrace(int step, int rank, String text) {
        output().trace("[" + (step == 0 ? "" : step + ".") + rank + "] " + text);
    }

    @Override
    public void onLongWait(StepView step) {
        mailbox.post(() -> output().announce(StatusText.ofWait(step)));
    }

    /** On a pump's thread, once the culprit's last words are out. */
    String withHint(Cause cause, String message) {
        hint = collector
                .hintAbout(cause.step(), cause.rank())
                .or(() -> Hints.from(output().lastLinesOf(cause.step(), cause.rank())))
                .orElse("");
        return hint.isEmpty() ? message : message + "; hint: " + hint;
    }

    /** Prints the stacks if they were asked for, and then runs the action. */
    void beforeTimeout(Runnable action) {
        if (!spec.diagnostics().stacksOnTimeout()) {
            action.run();
            return;
        }
        Workers.start(() -> {
            String stacks = StatusText.ofStacks(collector, false);
            mailbox.post(() -> {
                output().announce("the stacks at the timeout:\n" + stacks.stripTrailing());
                action.run();
            });
        });
    }

    /** Once the site has stopped and the output is out. */
    void end() {
        statusSocket.toFile().delete();
        Termination termination = requireNonNull(parts).termination();

        Cause cause = termination.cause();
        List<String> lastLines = cause == null || !spec.diagnostics().files().any()
                ? List.of()
                : output().lastLinesOf(cause.step(), cause.rank());
        try {
            if (spec.diagnostics().files().any()) {
                spec.diagnostics()
                        .files()
                        .write(
                                context.caller().shell().directory(),
                                new JobRecord(
                                        context.caller().mark().startNanos(),
                                        cause,
                                        lastLines,
                                        hint,
                                        spec.launch().size(),
                                        collector.records()));
            }
        } catch (IOException e) {
            if (termination.hasCause()) {
                output().announce(String.valueOf(e.getMessage()));
            }
            termination.fail(Termination.FAILURE, String.valueOf(e.getMessage()));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A census never fails.
    private void showProgress() {
        collector
                .snapshot(false)
                .thenAccept(steps -> mailbox.post(() -> {
                    List<RankView> ranks =
                            steps.isEmpty() ? List.of() : steps.get(0).ranks();
                    long started = ranks.stream()
                            .filter(rank -> rank.state() != RankView.State.NOT_STARTED)
                            .count();
                    long joined = ranks.stream()
                            .filter(rank -> rank.state().compareTo(RankView.State.INITIALISED) >= 0)
                            .count();
                    int size = spec.launch().size();
                    // Ranks of which none has spoken may be no MPI program, and nothing is known to wait for them.
                    boolean over = steps.isEmpty()
                            || requireNonNull(parts).termination().hasCause()
                            || joined == size
                            || (started == size && steps.get(0).awaited().isEmpty());
                    int nodes = spec.cluster().nodes().size();
                    output().showProgress(
                                    over
                                            ? ""
                                            : requireNonNull(parts).ranks().daemonsUp() + " of " + nodes
                                                    + " daemons up, " + joined + " of " + size + " ranks joined");
                    if (!over) {
                        mailbox.after(PROGRESS_PERIOD, this::showProgress);
                    }
                }));
    }

    private Output output() {
        return requireNonNull(parts).output();
    }
}
