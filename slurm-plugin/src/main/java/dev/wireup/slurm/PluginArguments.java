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

    String program() {
        return one("c");
    }

    String directory() {
        return one("w");
    }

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
        return JobSettings.under("srun", environment());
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
