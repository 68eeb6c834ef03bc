package dev.wireup.launcher.cli.option;

import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UserFiles;
import java.util.Map;

/**
 * What a command line is read in the light of. Under a pool, none of it is this JVM's own.
 *
 * @param host this machine's name
 * @param cores how many the caller may use
 * @param topology this machine within the caller's CPU set
 * @param directory how this JVM can name the caller's
 */
public record Context(
        Map<String, String> environment, String host, UserFiles files, int cores, Topology topology, String directory) {
    public Context(Map<String, String> environment, String host, UserFiles files, int cores, Topology topology) {
        this(environment, host, files, cores, topology, ".");
    }
}
