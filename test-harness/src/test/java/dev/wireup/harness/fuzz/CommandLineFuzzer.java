package dev.wireup.harness.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UsageException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/**
 * The first line is mpiexec's variables and arguments, and the rest is in every file that those name: a config file, a
 * rankfile, Open MPI's parameters, hwloc's XML or a batch system's hosts. A refusal cannot steer a terminal.
 */
public final class CommandLineFuzzer {
    private static final Topology MACHINE = Topology.ofThisMachine(List.of(0));

    private CommandLineFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        String[] parts = (new String(input, ISO_8859_1) + "\n").split("\n", 2);
        var words = new ArrayList<>(List.of(parts[0].split("[ \0]", -1)));
        var variables = new HashMap<String, String>();
        while (!words.isEmpty() && words.get(0).matches("(?s)\\w+=.*")) {
            String[] sides = words.remove(0).split("=", 2);
            variables.put(sides[0], sides[1]);
        }
        words.add(0, "run");
        try {
            CommandLine.parse(words, new Context(variables, "here", (path, limit) -> parts[1], 1, MACHINE));
        } catch (UsageException refusal) {
            assertThat(refusal.getMessage()).isNotBlank().doesNotContainPattern("[\\p{Cntrl}&&[^\n]]");
        }
    }
}
