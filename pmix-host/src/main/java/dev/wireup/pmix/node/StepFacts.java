package dev.wireup.pmix.node;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * What an embedder knows of a step beyond where its ranks are. Strings are byte strings.
 *
 * @param programs by appnum, or none if they are not known
 * @param cpusByRank of this node's ranks that are bound
 * @param announced whether ranks get Open MPI's variables even if they are offered no PMIx, for scripts to read
 * @param pmiKeys what PMI's clients can get without anybody's put
 */
public record StepFacts(
        List<Program> programs,
        Map<Integer, List<Integer>> cpusByRank,
        boolean announced,
        Map<String, String> pmiKeys,
        TopologySource topology) {
    public static final StepFacts NONE = new StepFacts(List.of(), Map.of(), false, Map.of());

    /** With no topology, so that each rank probes the machine itself. */
    public StepFacts(
            List<Program> programs,
            Map<Integer, List<Integer>> cpusByRank,
            boolean announced,
            Map<String, String> pmiKeys) {
        this(programs, cpusByRank, announced, pmiKeys, TopologySource.NONE);
    }

    /** Where MPICH's ranks get a description of the machine. */
    public interface TopologySource {
        TopologySource NONE = answer -> answer.accept(Optional.empty());

        /** Does not block. It answers once, on any thread, with the path of a file in hwloc's XML if it has one. */
        void ask(Consumer<Optional<String>> answer);
    }

    /** {@code pset} names the program's ranks as a process set, or is empty. */
    public record Program(int ranks, List<String> command, String directory, String pset) {}

    /** The lowest rank of each program. */
    public List<Integer> firstRanks() {
        var firsts = new ArrayList<Integer>();
        int next = 0;
        for (Program program : programs) {
            firsts.add(next);
            next += program.ranks();
        }
        return firsts;
    }

    /** As Open MPI spells a number for each program. */
    public String spellFirstRanks() {
        var text = new StringJoiner(" ");
        for (int rank : firstRanks()) {
            text.add(Integer.toString(rank));
        }
        return text.toString();
    }

    public String spellSizes() {
        var text = new StringJoiner(" ");
        for (Program program : programs) {
            text.add(Integer.toString(program.ranks()));
        }
        return text.toString();
    }
}
