package dev.wireup.slurm;

import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A spawned step, as the root describes it to its nodes. srun has one directory and one environment for all programs,
 * and Java passes only text, so each task is a shell that takes its own command from a variable.
 *
 * @param programs whose directories are absolute
 */
record ChildStep(int number, List<LaunchSpec.Program> programs) {
    static final String VARIABLE = "SLURM_WIREUP_CHILD_STEP";
    static final List<String> COMMAND = List.of("/bin/sh", "-c", "eval \"$WIREUP_SPAWNED\"");

    static Optional<ChildStep> in(Map<String, String> environment) {
        String text = environment.get(VARIABLE);
        if (text == null) {
            return Optional.empty();
        }
        var in = new PayloadReader(Base64.getDecoder().decode(text));
        return Optional.of(new ChildStep(
                in.number(),
                in.list(() -> new LaunchSpec.Program(
                        in.number(), in.list(in::text), in.text(), "", Optional.empty(), in.pairs(), ""))));
    }

    String encode() {
        var out = new PayloadWriter().number(number);
        out.list(
                programs,
                program -> out.number(program.ranks())
                        .list(program.arguments(), out::text)
                        .text(program.directory())
                        .pairs(program.assigned()));
        return Base64.getEncoder().encodeToString(out.toBytes());
    }

    Map<String, String> variablesOf(int appnum) {
        LaunchSpec.Program program = programs.get(appnum);
        var variables = new HashMap<>(program.assigned());
        // Open MPI passes its parent's on, which describe another task.
        variables.keySet().removeIf(name -> name.startsWith("SLURM"));
        String words = program.arguments().stream().map(ChildStep::quoted).collect(Collectors.joining(" "));
        variables.put(
                "WIREUP_SPAWNED", "unset WIREUP_SPAWNED; cd " + quoted(program.directory()) + " && exec " + words);
        return variables;
    }

    private static String quoted(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }
}
