package dev.wireup.node.context;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.process.RankStarter;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.OwnEntries;
import dev.wireup.supervisor.input.UserFiles;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the user's shell gave the front end. Strings are {@linkplain ByteStrings byte strings}.
 *
 * @param host this machine's name, ready to be shown; it need not resolve
 * @param product the folder that holds {@code bin} and {@code lib}
 * @param descriptors the shell's other open descriptors, which the ranks' parent holds under the same numbers
 */
public record Caller(
        String host,
        String product,
        List<String> arguments,
        Map<String, String> environment,
        RankStarter.Setup setup,
        ShellState shell,
        Streams streams,
        Set<Integer> descriptors,
        FrontEndProcess frontEnd) {

    /**
     * The process that the user started.
     *
     * @param startNanos on Linux, {@code nanoTime} reads the same clock
     */
    public record FrontEndProcess(long pid, long startNanos, String statusSocket) {}

    /** The CPUs that ranks on this machine may use. Under a pool they are not this JVM's. */
    public List<Integer> cpus() {
        return setup.cpus().isEmpty() ? shell.resources().cpus() : setup.cpus();
    }

    /** The message for a job that the caller has ended. */
    public String endedBy(Signal signal) {
        return "the job on " + host + " was ended by SIG" + signal;
    }

    /** Those of the descriptors that an argument names, as the shell's {@code <(command)} does. The rest are stray. */
    public Set<Integer> descriptorsNamedIn(List<String> words) {
        var named = new HashSet<Integer>();
        for (int descriptor : descriptors) {
            for (String word : words) {
                if (word.endsWith("/dev/fd/" + descriptor) || word.endsWith("/proc/self/fd/" + descriptor)) {
                    named.add(descriptor);
                }
            }
        }
        return named;
    }

    /** For a daemon's ranks, whose real caller is elsewhere. */
    public Caller with(RankStarter.Setup theirSetup, String theirDirectory, Streams theirStreams) {
        var theirShell = new ShellState(theirDirectory, shell.umask(), shell.resources());
        return new Caller(
                host, product, arguments, environment, theirSetup, theirShell, theirStreams, Set.of(), frontEnd);
    }

    /** Reads a file that the user named, up to {@code limit} bytes and one more. */
    public String readFile(String path, int limit) throws IOException {
        // This JVM's own descriptor 0 is the control socket.
        if (OwnEntries.behind(directoryPath(), path).equals(Optional.of("fd/0"))) {
            return Descriptors.readFile(setup.directory(), "/proc/self/fd/" + streams.stdin(), limit);
        }
        OwnEntries.requireHeld(directoryPath(), path, outputsAndOthers());
        return Descriptors.readFile(setup.directory(), path, limit);
    }

    /** For a daemon, whose own directory is not the user's. */
    public UserFiles filesIn(String directory) {
        return (path, limit) ->
                readFile(path.startsWith("/") || directory.isEmpty() ? path : directory + "/" + path, limit);
    }

    /** How this JVM can name the caller's directory. */
    public String directoryPath() {
        return setup.directory() < 0 ? "." : "/proc/self/fd/" + setup.directory();
    }

    public Set<Integer> outputsAndOthers() {
        var all = new HashSet<>(descriptors);
        all.addAll(List.of(1, 2));
        return all;
    }
}
