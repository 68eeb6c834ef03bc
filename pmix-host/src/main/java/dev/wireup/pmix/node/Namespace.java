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
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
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
        StepIdentity step,
        NodeCore core,
        List<LocalRank> ranks,
        StepFacts facts,
        String folder,
        BiConsumer<Integer, Integer> signal) {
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
        infos.add(Info.text("pmix.mapby", isRoundRobin(layout) ? "BYNODE" : "BYSLOT"));
        infos.addAll(programFacts());
        int nodeId = 0;
        while (!layout.nodes().get(nodeId).ranks().contains(ranks.get(0).rank())) {
            nodeId++;
        }
        List<Integer> firstRanks = facts.firstRanks();
        var procs = new ArrayList<Proc>();
        // PMIx counts local ranks in the order of their ranks.
        int[] inOrder = ranks.stream().mapToInt(LocalRank::rank).sorted().toArray();
        for (LocalRank rank : ranks) {
            int local = Arrays.binarySearch(inOrder, rank.rank());
            List<Info> own = rankFacts(rank.rank(), rank.appnum(), firstRanks);
            own.add(Info.scalar("pmix.lrank", Info.UINT16, local));
            own.add(Info.scalar("pmix.nrank", Info.UINT16, others + local));
            own.add(Info.scalar("pmix.nodeid", Info.UINT32, nodeId));
            own.add(Info.scalar("pmix.reinc", Info.UINT32, 0));
            own.add(Info.text("pmix.pdir", session + "/" + rank.rank()));
            List<Integer> cpus = facts.cpusByRank().getOrDefault(rank.rank(), List.of());
            if (!cpus.isEmpty()) {
                own.add(Info.text(Info.CPU_SET, "hwloc:" + RangeSet.of(cpus)));
            }
            if (!spawnContext.parent().isEmpty()) {
                own.add(Info.flag("pmix.spawned"));
                int parentRank = Integer.parseInt(spawnContext.preput().getOrDefault(PARENT_RANK, "0"));
                own.add(Info.proc("pmix.parent", new Proc(spawnContext.parent(), parentRank)));
            }
            infos.add(Info.array("pmix.pdata", Info.INFO, own));
            procs.add(new Proc(step.name(), rank.rank()));
        }
        // Open MPI 5.0 finds a process set's members by asking about every rank, also of other nodes.
        for (int appnum = 0, count = psets().isEmpty() ? 0 : firstRanks.size(); appnum < count; appnum++) {
            int first = firstRanks.get(appnum);
            for (int rank = first; rank < first + facts.programs().get(appnum).ranks(); rank++) {
                if (rank(rank).isEmpty()) {
                    infos.add(Info.array("pmix.pdata", Info.INFO, rankFacts(rank, appnum, firstRanks)));
                }
            }
        }
        return PmixMessage.of(Kind.REGISTER, Proc.all(step.name()), infos).with(0, procs);
    }

    /** Open MPI's collectives may choose their algorithm by it. */
    private static boolean isRoundRobin(Layout layout) {
        int[] nodeOfRank = layout.nodeOfRank();
        int nodes = layout.nodes().size();
        return nodes > 1
                && nodeOfRank.length > nodes
                && nodeOfRank[0] != nodeOfRank[1]
                && nodeOfRank[0] == nodeOfRank[nodes];
    }

    List<String> psets() {
        var names = new LinkedHashSet<String>();
        facts.programs().forEach(program -> names.add(program.pset()));
        names.remove("");
        return List.copyOf(names);
    }

    /** In the order of their ranks. */
    List<Info> membersOf(String pset) {
        var members = new ArrayList<Info>();
        int first = 0;
        for (StepFacts.Program program : facts.programs()) {
            for (int rank = 0;
                    rank < program.ranks() && !pset.isEmpty() && program.pset().equals(pset);
                    rank++) {
                members.add(Info.proc("", new Proc(step.name(), first + rank)));
            }
            first += program.ranks();
        }
        return members;
    }

    private List<Info> programFacts() {
        var infos = new ArrayList<Info>();
        List<Integer> firstRanks = facts.firstRanks();
        for (StepFacts.Program program : facts.programs()) {
            infos.add(Info.array(
                    "pmix.app.arr",
                    Info.INFO,
                    List.of(
                            Info.scalar("pmix.appnum", Info.UINT32, infos.size()),
                            Info.scalar("pmix.app.size", Info.UINT32, program.ranks()),
                            Info.scalar("pmix.aldr", Info.RANK, firstRanks.get(infos.size())),
                            Info.text("pmix.app.argv", String.join(" ", program.command())),
                            Info.text("pmix.wdir", program.directory()),
                            psetOf(program))));
        }
        if (!infos.isEmpty()) {
            infos.add(Info.scalar("pmix.job.napps", Info.UINT32, firstRanks.size()));
            infos.add(Info.text("OMPI_APP_SIZES", facts.spellSizes()));
            infos.add(Info.text("OMPI_FIRST_RANKS", facts.spellFirstRanks()));
        }
        return infos;
    }

    /** Open MPI fails to find any set if some rank is in none. */
    private static Info psetOf(StepFacts.Program program) {
        return Info.text("pmix.pset.nm", program.pset().isEmpty() ? "mpi://WORLD" : program.pset());
    }

    private List<Info> rankFacts(int rank, int appnum, List<Integer> firstRanks) {
        var infos = new ArrayList<>(List.of(
                Info.scalar("pmix.rank", Info.RANK, rank),
                Info.scalar("pmix.grank", Info.RANK, rank),
                Info.scalar("pmix.appnum", Info.UINT32, appnum)));
        if (appnum < firstRanks.size()) {
            infos.add(Info.scalar("pmix.apprank", Info.RANK, rank - firstRanks.get(appnum)));
            // libpmix 4 looks for it with the rank, and later ones with the program.
            infos.add(psetOf(facts.programs().get(appnum)));
        }
        return infos;
    }
}
