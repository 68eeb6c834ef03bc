package dev.wireup.harness.bench;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.harness.simulation.Clock;
import dev.wireup.harness.simulation.Machine;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.member.MemberGathers;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.RootGathers;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Fences of nodes with 64 ranks each, on the production tree and a modelled network. */
final class SimulatedFences {
    static final int RANKS_PER_NODE = 64;
    static final int VALUE_BYTES = 32;

    /** What the agent makes of one rank's key and value. */
    private static final int ENTRY_BYTES = 16 + 12 + VALUE_BYTES;

    private static final Duration AMPLE = Duration.ofHours(1);

    private final Clock clock = new Clock();
    private final ModelWire wire;
    private final List<Consumer<Boolean>> fenceStarters = new ArrayList<>();
    private final int count;
    private int awaited;

    /** One fence: how long it took in the model, and what it sent. */
    record Outcome(double millis, ModelWire.Counts counts) {}

    /** Without {@code agents}, the nodes give the tree one shared payload of the same size, and keep nothing. */
    SimulatedFences(int nodes, Shape shape, boolean agents) {
        count = nodes;
        wire = new ModelWire(nodes + 1, clock);
        List<Machine> machines = Machine.network(nodes + 1, clock, wire);
        var root = new TreeRoot(new TreeSettings(shape, AMPLE.multipliedBy(100), List.of()), clock);
        machines.get(0).listen(root::adopt);
        var step = new StepIdentity(0, "job", nodes * RANKS_PER_NODE);
        if (agents) {
            var rules = new StepRules(AMPLE, Duration.ZERO, false);
            var steps = new StepRegistry(new NameTable(), root, clock, Duration.ZERO);
            new RootCore(step, rules, SpawnContext.NONE, steps, root, clock, new Strict());
        } else {
            root.open(0, new Strict()).gather(new Strict());
        }
        byte[] shared = new byte[RANKS_PER_NODE * ENTRY_BYTES];
        RangeSet everyone = RangeSet.parse("1-" + nodes);
        for (Machine machine : machines.subList(1, nodes + 1)) {
            var member = new TreeMember(machine, machine);
            member.join("n" + machine.index(), AMPLE);
            fenceStarters.add(agents ? agentOn(member, machine, step) : gatherOn(member, everyone, shared));
        }
        clock.runUntil(() -> false, Duration.ofMinutes(1));
    }

    /** Every rank enters at once, after a put if {@code withData}. */
    Outcome fence(boolean withData) {
        long start = clock.nanos();
        wire.takeCounts();
        awaited = count;
        fenceStarters.forEach(starter -> starter.accept(withData));
        if (!clock.runUntil(() -> awaited == 0, AMPLE)) {
            throw new IllegalStateException("a simulated fence did not end");
        }
        return new Outcome((clock.nanos() - start) / 1e6, wire.takeCounts());
    }

    private Consumer<Boolean> agentOn(TreeMember member, Machine machine, StepIdentity step) {
        int first = (machine.index() - 1) * RANKS_PER_NODE;
        List<LocalRank> ranks = IntStream.range(first, first + RANKS_PER_NODE)
                .mapToObj(rank -> new LocalRank(rank, 0))
                .toList();
        var core = new NodeCore(step, "n" + machine.index(), ranks, member, machine, new Strict());
        ranks.forEach(rank -> core.onRequest(rank, new Request.Init(1, 1), reply -> {}));
        return withData -> ranks.forEach(rank -> {
            if (withData) {
                core.onRequest(
                        rank,
                        new Request.Put("", "card-" + (1_000_000 + rank.rank()), "v".repeat(VALUE_BYTES)),
                        reply -> {});
            }
            core.onRequest(rank, new Request.Fence(null), reply -> awaited -= rank.rank() == first ? 1 : 0);
        });
    }

    private Consumer<Boolean> gatherOn(TreeMember member, RangeSet everyone, byte[] shared) {
        MemberGathers gathers = member.open(0, new Strict()).gather(new Strict());
        var rounds = new AtomicInteger();
        return withData -> gathers.contribute(
                new GatherId("fence", rounds.getAndIncrement()), everyone, withData ? shared : new byte[0]);
    }

    /** Counts the gathers that end, and ends the benchmark on any failure. */
    private final class Strict
            implements RootCore.Observer,
                    NodeCore.Observer,
                    TreeRoot.Listener,
                    RootGathers.Listener,
                    TreeMember.Listener,
                    MemberGathers.Listener {
        @Override
        public void onGathered(GatherId id, byte[] data) {
            awaited--;
        }

        @Override
        public void onFailed(Failure failure) {
            throw new IllegalStateException(failure.message());
        }

        @Override
        public void onRejected(String reason) {
            throw new IllegalStateException(reason);
        }

        @Override
        public void onRootLost(String reason) {
            throw new IllegalStateException(reason);
        }

        @Override
        public void onMemberGone(int member, String reason) {
            throw new IllegalStateException(reason);
        }

        @Override
        public void onGatherBroken(int member, String what) {
            throw new IllegalStateException(what);
        }

        @Override
        public void onGatherBroken(String what) {
            throw new IllegalStateException(what);
        }

        @Override
        public void onGatherOpened(GatherId id) {}

        @Override
        public void onGatherClosed(GatherId id) {}

        @Override
        public void onJoined(boolean spawned) {}

        @Override
        public void onDismissed() {}

        @Override
        public void onStage(Stage stage) {}
    }
}
