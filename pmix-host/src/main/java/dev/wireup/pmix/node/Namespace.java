package dev.wireup.pmix.node;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Proc;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * A step on this node, as PMIx knows it.
 *
 * @param folder for the ranks' session files and shared memory
 * @param signal asks the embedder to send a local rank a signal
 */
public record Namespace(
        StepIdentity step, NodeCore core, List<LocalRank> ranks, String folder, BiConsumer<Integer, Integer> signal) {
    /** Stands in a spawned step's KVS. */
    static final String PARENT_RANK = "wireup-parent-rank";

    Optional<LocalRank> rank(int rank) {
        return ranks.stream().filter(each -> each.rank() == rank).findFirst();
    }

    /** What every node must know of a step. */
    static List<Info> factsOf(StepIdentity step, Layout layout) {
        var hosts = new StringJoiner(",", "raw:", "");
        var ranks = new StringJoiner(";", "raw:", "");
        for (Layout.Node node : layout.nodes()) {
            hosts.add(node.host());
            ranks.add(node.ranks().toBits().stream().mapToObj(Integer::toString).collect(Collectors.joining(",")));
        }
        return List.of(
                Info.text("pmix.jobid", step.name()),
                Info.scalar("pmix.job.size", Info.UINT32, step.size()),
                Info.scalar("pmix.max.size", Info.UINT32, step.size()),
                Info.text("pmix.nmap", hosts.toString()),
                Info.text("pmix.pmap", ranks.toString()));
    }

    /** {@code others} is how many ranks of other steps the node has. */
    PmixMessage registration(Layout layout, int others) {
        SpawnContext spawnContext = core.pmix().spawnContext();
        var infos = new ArrayList<>(factsOf(step, layout));
        infos.add(Info.scalar("pmix.univ.size", Info.UINT32, Math.max(step.size(), spawnContext.universeSize())));
        // Open MPI 4 has this swept when its first rank finalizes, while the others still need their shared memory.
        String session = folder + "/session";
        infos.addAll(List.of(
                Info.text("pmix.tmpdir", session), Info.text("pmix.nsdir", session), Info.flag("pmix.tdir.rmclean")));
        var procs = new ArrayList<Proc>();
        // PMIx counts local ranks in the order of their ranks.
        List<LocalRank> inOrder =
                ranks.stream().sorted(Comparator.comparingInt(LocalRank::rank)).toList();
        for (LocalRank rank : ranks) {
            int local = inOrder.indexOf(rank);
            var facts = new ArrayList<>(List.of(
                    Info.scalar("pmix.rank", Info.RANK, rank.rank()),
                    Info.scalar("pmix.lrank", Info.UINT16, local),
                    Info.scalar("pmix.nrank", Info.UINT16, others + local),
                    Info.scalar("pmix.appnum", Info.UINT32, rank.appnum())));
            if (!spawnContext.parent().isEmpty()) {
                facts.add(Info.flag("pmix.spawned"));
                int parentRank = Integer.parseInt(spawnContext.preput().getOrDefault(PARENT_RANK, "0"));
                facts.add(Info.proc("pmix.parent", new Proc(spawnContext.parent(), parentRank)));
            }
            infos.add(Info.array("pmix.pdata", Info.INFO, facts));
            procs.add(new Proc(step.name(), rank.rank()));
        }
        return PmixMessage.of(Kind.REGISTER, Proc.all(step.name()), infos).with(0, procs);
    }
}
