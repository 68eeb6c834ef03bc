package dev.wireup.stepd;

import dev.wireup.agent.step.Exit;

/** How a task's process ended. */
public final class ExitStatus {
    private final Exit exit;

    private ExitStatus(Exit exit) {
        this.exit = exit;
    }

    /** It exited with a code from 0 to 255. */
    public static ExitStatus exited(int code) {
        if (code < 0 || code > 255) {
            throw new IllegalArgumentException("an exit code is from 0 to 255, not " + code);
        }
        return new ExitStatus(new Exit(code, 0));
    }

    /** It was killed by a signal. */
    public static ExitStatus signalled(int signal) {
        if (signal < 1 || signal > 126) {
            throw new IllegalArgumentException("there is no signal " + signal);
        }
        return new ExitStatus(new Exit(0, signal));
    }

    /** From what {@code waitpid} stores for a process that has ended. */
    public static ExitStatus fromWaitStatus(int status) {
        Exit exit = Exit.ofWaitStatus(status);
        return exit.signal() == 0 ? exited(exit.code()) : signalled(exit.signal());
    }

    Exit exit() {
        return exit;
    }

    @Override
    public String toString() {
        return exit.describe();
    }
}
