package dev.wireup.launcher.frontend;

import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.process.RankStarter;
import dev.wireup.stepd.process.Signal;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the user's shell gave the front end. Strings are {@linkplain ByteStrings byte strings}.
 *
 * @param host this machine's name, ready to be shown; it need not resolve
 * @param product the folder that holds {@code bin} and {@code lib}
 * @param stdin our descriptor for rank 0's standard input
 * @param descriptors the shell's other open descriptors, which we hold under the same numbers
 * @param descriptorLimit how many descriptors this JVM may open
 */
public record Caller(
        String host,
        String product,
        List<String> arguments,
        Map<String, String> environment,
        RankStarter.Origin origin,
        Surroundings surroundings,
        int stdin,
        Set<Integer> descriptors,
        long descriptorLimit) {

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

    /** For a daemon's ranks, whose real caller is on another host. */
    public Caller with(RankStarter.Origin theirOrigin, int theirStdin) {
        return new Caller(
                host,
                product,
                arguments,
                environment,
                theirOrigin,
                surroundings,
                theirStdin,
                Set.of(),
                descriptorLimit);
    }

    /** Reads a file that the user named, up to {@code limit} bytes and one more. */
    public String readFile(String path, int limit) throws IOException {
        // This JVM's own descriptor 0 is the control socket.
        String ours = path.equals("/dev/stdin") || path.equals("/dev/fd/0") ? "/proc/self/fd/" + stdin : path;
        return Descriptors.readFile(origin.directory(), ours, limit);
    }
}
