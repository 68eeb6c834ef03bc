package dev.wireup.node.context;

import dev.wireup.node.posix.Descriptors;

/** Our descriptors for the caller's standard streams. Whoever may outlive the job makes a copy. Main thread only. */
public final class Streams {
    private final int stdout;
    private final int stderr;
    private int stdin;

    public Streams(int stdin, int stdout, int stderr) {
        this.stdin = stdin;
        this.stdout = stdout;
        this.stderr = stderr;
    }

    /** Negative if there is none. */
    public int stdin() {
        return stdin;
    }

    public int stdout() {
        return stdout;
    }

    public int stderr() {
        return stderr;
    }

    /** The front end stops taking what the user types once nobody can read it. Harmless twice. */
    public void closeStdin() {
        Descriptors.close(stdin);
        stdin = -1;
    }
}
