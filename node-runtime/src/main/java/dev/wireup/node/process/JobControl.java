package dev.wireup.node.process;

import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Mailbox;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The main thread's state, as one job sees it. */
public record JobControl(Mailbox mailbox, ChildTracker children, Termination termination) {
    /** For a reader that is reading to get the end of abandoned output. */
    private static final Duration LAST_CHANCE = Duration.ofMillis(500);

    /** Takes a step that needs the output's reader, and waits for it as long as the ending allows. */
    public void awaitOutput(Consumer<Runnable> step) throws InterruptedException {
        var done = new AtomicBoolean();
        step.accept(() -> mailbox.post(() -> done.set(true)));
        mailbox.await(() -> done.get() || termination.isOutputAbandoned());
        mailbox.await(done::get, LAST_CHANCE);
    }
}
