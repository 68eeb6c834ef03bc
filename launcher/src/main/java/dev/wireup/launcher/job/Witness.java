package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Workers;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.output.Output;
import dev.wireup.launcher.report.Hints;
import dev.wireup.launcher.report.JobRecord;
import dev.wireup.launcher.spec.JobSpec;
import dev.wireup.launcher.status.StatusServer;
import dev.wireup.launcher.status.StatusText;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.watch.Observatory;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells the user what a job is doing, and what it did. Main thread only, but for the observatory's calls. */
final class Witness implements Observatory.Listener {
    private static final Duration SLOW_LAUNCH = Duration.ofSeconds(2);
    private static final Duration PROGRESS_PERIOD = Duration.ofMillis(500);

    private final JobSpec spec;
    private final Premises premises;
    private final Mailbox mailbox;
    private final Observatory observatory;
    private volatile Steps.@Nullable Parts parts;
    private final Path statusSocket;
    private volatile String hint = "";

    Witness(JobSpec spec, Premises premises, RootSite site, Mailbox mailbox) throws IOException {
        this.spec = spec;
        this.premises = premises;
        this.mailbox = mailbox;
        statusSocket = Path.of(premises.caller().mark().statusSocket());
        observatory = Observatory.at(site, this);
    }

    Observatory observatory() {
        return observatory;
    }

    void begin(RootSite site, Steps.Parts given, Runnable kill) {
        parts = given;
        String command = ByteStrings.readable(
                String.join(" ", spec.work().programs().get(0).arguments()));

        var subject = new StatusServer.Subject(
                premises.caller().mark().pid(), command, spec.work().size(), observatory, kill);
        // The ranks need not wait for it.
        site.loop().post(() -> StatusServer.open(site, statusSocket, subject));
        if (!spec.diagnostics().fenceWarning().isZero()) {
            observatory.warnAfter(spec.diagnostics().fenceWarning());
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
        hint = observatory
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
            String stacks = StatusText.ofStacks(observatory, false);
            mailbox.post(() -> {
                output().announce("the stacks at the timeout:\n" + stacks.stripTrailing());
                action.run();
            });
        });
    }

    /** Once the site has stopped and the output is out. */
    void end() {
        statusSocket.toFile().delete();
        Ending ending = requireNonNull(parts).ending();

        Cause cause = ending.cause();
        List<String> lastLines = cause == null || !spec.diagnostics().files().any()
                ? List.of()
                : output().lastLinesOf(cause.step(), cause.rank());
        try {
            if (spec.diagnostics().files().any()) {
                spec.diagnostics()
                        .files()
                        .write(
                                premises.caller().surroundings().directory(),
                                new JobRecord(
                                        premises.caller().mark().startNanos(),
                                        cause,
                                        lastLines,
                                        hint,
                                        spec.work().size(),
                                        observatory.lives()));
            }
        } catch (IOException e) {
            if (ending.hasCause()) {
                output().announce(String.valueOf(e.getMessage()));
            }
            ending.fail(Ending.FAILURE, String.valueOf(e.getMessage()));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A census never fails.
    private void showProgress() {
        observatory
                .census(false)
                .thenAccept(steps -> mailbox.post(() -> {
                    List<RankView> ranks =
                            steps.isEmpty() ? List.of() : steps.get(0).ranks();
                    long started = ranks.stream()
                            .filter(rank -> rank.state() != RankView.State.NOT_STARTED)
                            .count();
                    long joined = ranks.stream()
                            .filter(rank -> rank.state().compareTo(RankView.State.INITIALISED) >= 0)
                            .count();
                    int size = spec.work().size();
                    // Ranks of which none has spoken may be no MPI program, and nothing is known to wait for them.
                    boolean over = steps.isEmpty()
                            || requireNonNull(parts).ending().hasCause()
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
