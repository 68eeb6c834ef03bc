package dev.wireup.slurm;

import dev.wireup.pmix.node.StepFacts;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which program each of a node's tasks runs.
 *
 * @param all the step's, by appnum
 * @param inOrder whether each program's ranks follow those of the one before, as far as this node knows
 * @param appnums by local rank
 * @param variables by local rank, those that its program adds
 */
record NodePrograms(
        List<StepFacts.Program> all, boolean inOrder, List<Integer> appnums, List<Map<String, String>> variables) {
    /** For a heterogeneous step it waits until a node of each component has come. */
    static NodePrograms of(PluginArguments arguments, Map<String, String> environment, int offset, RootChannel root)
            throws IOException {
        Optional<ChildStep> child = ChildStep.in(environment);
        if (child.isPresent()) {
            return ofChild(child.get(), arguments.ranks());
        }
        List<String> command = arguments.command();
        int size = arguments.componentSize();
        Optional<MultiProg> file = command.size() > 1 && "1".equals(environment.get("SLURM_WIREUP_MULTI_PROG"))
                ? MultiProg.parse(command.get(1), size)
                : Optional.empty();
        List<List<String>> commands = file.isPresent() ? file.get().commands() : List.of(command);
        List<Integer> lineOfRank = file.isPresent() ? file.get().lineOfRank() : Collections.nCopies(size, 0);
        int[] counts = new int[commands.size()];
        boolean inOrder = true;
        for (int rank = 0; rank < size; rank++) {
            counts[Math.max(0, lineOfRank.get(rank))]++;
            inOrder &= rank == 0 || lineOfRank.get(rank) >= lineOfRank.get(rank - 1);
        }
        var own = new ArrayList<StepFacts.Program>();
        for (List<String> words : commands) {
            inOrder &= counts[own.size()] > 0;
            own.add(new StepFacts.Program(counts[own.size()], words, arguments.directory(), ""));
        }
        var component = new Component(offset, size, own);
        var all = new ArrayList<StepFacts.Program>();
        var appnums = new ArrayList<Integer>();
        for (Component each : size == arguments.size() ? List.of(component) : root.componentsWith(component)) {
            for (int rank : each.offset() == offset ? arguments.ranks() : List.<Integer>of()) {
                appnums.add(all.size() + Math.max(0, lineOfRank.get(rank)));
            }
            all.addAll(each.programs());
        }
        return new NodePrograms(all, inOrder, appnums, Collections.nCopies(appnums.size(), Map.of()));
    }

    private static NodePrograms ofChild(ChildStep child, List<Integer> ranks) {
        var all = new ArrayList<StepFacts.Program>();
        var appnumOfRank = new ArrayList<Integer>();
        for (LaunchSpec.Program program : child.programs()) {
            appnumOfRank.addAll(Collections.nCopies(program.ranks(), all.size()));
            all.add(new StepFacts.Program(program.ranks(), program.arguments(), program.directory(), ""));
        }
        List<Integer> appnums = ranks.stream().map(appnumOfRank::get).toList();
        return new NodePrograms(
                all, true, appnums, appnums.stream().map(child::variablesOf).toList());
    }
}
