package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the plugin tells a program that it starts: fields of one letter and an operand, as byte strings. */
final class PluginArguments {
    private final List<String> fields;

    private PluginArguments(List<String> fields) {
        this.fields = fields;
    }

    static PluginArguments read() throws IOException {
        return new PluginArguments(
                List.of(Files.readString(Path.of("/proc/self/fd/3"), ISO_8859_1).split("\0", -1)));
    }

    String role() {
        return one("m");
    }

    /** The words after the plugin's path in plugstack.conf. */
    List<String> arguments() {
        return all("a");
    }

    int size() {
        return Integer.parseInt(one("s"));
    }

    int nodeCount() {
        return Integer.parseInt(one("n"));
    }

    long srunPid() {
        return Long.parseLong(one("p"));
    }

    /** Whether the admin's default, and not the user, asked for Wireup. */
    boolean isByDefault() {
        return one("d").equals("1");
    }

    String ticket() {
        return one("t");
    }

    /** When the step began on this node. */
    long startMillis() {
        return 1000 * Long.parseLong(one("b"));
    }

    String nodeName() {
        return one("h");
    }

    /** Under --multi-prog, the file's name and then its text. */
    List<String> command() {
        return all("c");
    }

    /** Whether the tasks were started without waiting for us. */
    boolean stoodBy() {
        return !one("k").isEmpty();
    }

    /** The tasks of this node's component, which are all unless the step is heterogeneous. */
    int componentSize() {
        return Integer.parseInt(one("z"));
    }

    /** Those that the tasks were given for their shared memory while the step stood by. */
    List<String> folders() {
        return all("D");
    }

    /** Zero if srun has no root. */
    int rootPort() {
        return Integer.parseInt(one("P"));
    }

    /** The range that the root's port was taken from. */
    String ports() {
        return one("f");
    }

    /** Whether the user has given {@code --kill-on-bad-exit=0}. */
    boolean wantsToOutliveFailures() {
        return one("o").equals("1");
    }

    /** What each node said whose tasks all ended while the step stood by. helper.h has the words. */
    List<String> endedNodes() {
        return all("g");
    }

    String directory() {
        return one("w");
    }

    /** They count from the start of the node's component. */
    List<Integer> ranks() {
        return all("r").stream().map(Integer::valueOf).toList();
    }

    /** The step's variables, before Slurm adds each task's own. */
    Map<String, String> environment() {
        var environment = new HashMap<String, String>();
        for (String entry : all("e")) {
            String[] parts = entry.split("=", 2);
            environment.putIfAbsent(parts[0], parts[parts.length - 1]);
        }
        return environment;
    }

    JobSettings settings() throws UsageException {
        Map<String, String> environment = environment();
        for (JobSettings.Key key : JobSettings.Key.values()) {
            // srun's plugin sends this copy, which --export=NONE lets through.
            String copy = environment.get("SLURM_".concat(key.variable()));
            if (copy != null) {
                environment.putIfAbsent(key.variable(), copy);
            }
        }
        return JobSettings.under("srun", environment);
    }

    private String one(String letter) {
        return all(letter).get(0);
    }

    private List<String> all(String letter) {
        return fields.stream()
                .filter(field -> field.startsWith(letter))
                .map(field -> field.substring(1))
                .toList();
    }
}
