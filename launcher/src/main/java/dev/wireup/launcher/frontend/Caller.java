package dev.wireup.launcher.frontend;

import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.process.RankStarter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the user's shell gave the front end. Strings are {@linkplain ByteStrings byte strings}.
 *
 * @param stdin our descriptor for rank 0's standard input
 * @param descriptors the shell's other open descriptors, which we hold under the same numbers
 * @param descriptorLimit how many descriptors this JVM may open
 */
public record Caller(
        List<String> arguments,
        Map<String, String> environment,
        RankStarter.Origin origin,
        int stdin,
        Set<Integer> descriptors,
        long descriptorLimit) {

    /** Reads a file that the user named, up to {@code limit} bytes and one more. */
    public String readFile(String path, int limit) throws IOException {
        // This JVM's own descriptor 0 is the control socket.
        String ours = path.equals("/dev/stdin") ? "/proc/self/fd/" + stdin : path;
        return Descriptors.readFile(origin.directory(), ours, limit);
    }
}
