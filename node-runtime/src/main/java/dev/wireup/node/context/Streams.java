package dev.wireup.node.context;

import dev.wireup.node.posix.Descriptors;
import java.util.HashMap;
import java.util.Map;

/** Our descriptors for the caller's standard streams. Whoever may outlive the job makes a copy. Main thread only. */
public final class Streams {
    private final int stdout;
    private final int stderr;
    private final Map<Integer, Integer> copiesByRank = new HashMap<>();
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

    public int stdinOf(int rank) {
        return copiesByRank.getOrDefault(rank, stdin);
    }

    /** Takes a pipe that holds all of stdin, for one of several ranks that read it. */
    public void addCopy(int rank, int descriptor) {
        copiesByRank.put(rank, descriptor);
    }

    /** Once the ranks have theirs. Harmless twice. */
    public void closeCopies() {
        copiesByRank.values().forEach(Descriptors::close);
        copiesByRank.clear();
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
