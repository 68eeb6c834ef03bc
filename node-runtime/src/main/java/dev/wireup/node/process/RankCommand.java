package dev.wireup.node.process;

import dev.wireup.supervisor.binding.Memory;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All that a rank's process starts with. Strings are {@linkplain dev.wireup.protocol.ByteStrings byte strings}.
 *
 * @param directory where to change to from the starter's directory, or empty to stay
 * @param searchPath the {@code PATH} to find the program on; the working directory comes after it
 * @param cpus what to bind to, or empty to stay unbound
 * @param descriptors for each of the rank's descriptors, which of ours it is; without 0, stdin is {@code /dev/null}
 * @param inherited the descriptors of the user's shell that it keeps
 */
public record RankCommand(
        List<String> arguments,
        Map<String, String> environment,
        String directory,
        String searchPath,
        List<Integer> cpus,
        Memory memory,
        Map<Integer, Integer> descriptors,
        Set<Integer> inherited) {
    public RankCommand(
            List<String> arguments,
            Map<String, String> environment,
            String directory,
            String searchPath,
            List<Integer> cpus,
            Map<Integer, Integer> descriptors,
            Set<Integer> inherited) {
        this(arguments, environment, directory, searchPath, cpus, Memory.INHERITED, descriptors, inherited);
    }
}
