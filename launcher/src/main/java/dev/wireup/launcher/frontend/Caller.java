package dev.wireup.launcher.frontend;

import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.process.RankStarter;
import dev.wireup.stepd.process.Signal;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the user's shell gave the front end. Strings are {@linkplain ByteStrings byte strings}.
 *
 * @param host this machine's name, ready to be shown; it need not resolve
 * @param stdin our descriptor for rank 0's standard input
 * @param descriptors the shell's other open descriptors, which we hold under the same numbers
 * @param descriptorLimit how many descriptors this JVM may open
 */
public record Caller(
        String host,
        List<String> arguments,
        Map<String, String> environment,
        RankStarter.Origin origin,
        int stdin,
        Set<Integer> descriptors,
        long descriptorLimit) {

    /** The message for a job that the caller has ended. */
    public String endedBy(Signal signal) {
        return "the job on " + host + " was ended by SIG" + signal;
    }

    /** Reads a file that the user named, up to {@code limit} bytes and one more. */
    public String readFile(String path, int limit) throws IOException {
        // This JVM's own descriptor 0 is the control socket.
        String ours = path.equals("/dev/stdin") || path.equals("/dev/fd/0") ? "/proc/self/fd/" + stdin : path;
        return Descriptors.readFile(origin.directory(), ours, limit);
    }
}
