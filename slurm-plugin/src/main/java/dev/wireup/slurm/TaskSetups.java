package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.TaskSetup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Tells each task what to do before its exec. A field is a local rank and then {@code -PREFIX} to unset variables,
 * {@code +NAME=VALUE} to set one, or, last, {@code >PREAMBLE} to connect or {@code !} to exit. A NUL
 * comes before each.
 */
final class TaskSetups {
    private TaskSetups() {}

    static String toGiveUp(int count) {
        return IntStream.range(0, count).mapToObj(local -> local + "!\0").collect(Collectors.joining("", "\0", ""));
    }

    /** {@code own} has the variables that each task's program adds to the step's. */
    static String of(NodeStep step, List<Map<String, String>> own, Map<String, String> environment) {
        var fields = new StringBuilder("\0");
        for (int local = 0; local < own.size(); local++) {
            TaskSetup task = step.stepdTask(local);
            var wanted = new HashMap<>(environment);
            wanted.putAll(own.get(local));
            task.applyTo(wanted);
            // Slurm's own MPI plugin adds its variables later than the ones that we were shown.
            var orders = new ArrayList<>(List.of("-PMI_", "-PMIX_"));
            for (String name : environment.keySet()) {
                if (!wanted.containsKey(name)) {
                    orders.add("-" + name + "=");
                }
            }
            for (Map.Entry<String, String> variable : wanted.entrySet()) {
                String name = variable.getKey();
                if (task.variables().containsKey(name) || !variable.getValue().equals(environment.get(name))) {
                    orders.add("+" + name + "=" + variable.getValue());
                }
            }
            orders.add(">" + new String(task.preamble(), ISO_8859_1));
            for (String order : orders) {
                fields.append(local).append(order).append('\0');
            }
        }
        return fields.toString();
    }
}
