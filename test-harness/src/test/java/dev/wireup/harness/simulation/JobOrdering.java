package dev.wireup.harness.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.job.Nodes;
import dev.wireup.supervisor.job.SpawnPlanner;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Supervisor;
import dev.wireup.supervisor.job.Tasks;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.Recovery;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Frame;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One job under the production supervisor, from the start of its daemons to its exit status. Its hosts, spawns, faults
 * and order of events are all drawn from a seed. It stands in for mpiexec's tasks and output, which need processes.
 */
final class JobOrdering implements Mailbox.Clock, Tasks, JobOutput, TreeRoot.Listener, Nodes {
    static final String MISSING = "missing";
    private static final Duration NEVER = Duration.ofHours(1);

    enum RankFault {
        NONE,
        EXITS,
        ABORTS,
        DESERTS,
        STALLS
    }

    /** A wish to spawn, and what its rank was told. */
    record Wish(String program, List<Reply> replies) {}

    final Clock clock = new Clock();
    final Random random;
    final JobSettings settings;
    final List<SimulatedNode> nodes = new ArrayList<>();
    /** What a node is to do cannot cross the wire, so its index here does. */
    final List<BiConsumer<SimulatedNode, Consumer<String>>> orders = new ArrayList<>();
    /** For each fault that has struck, the causes that would name it. */
    final List<Predicate<Cause>> faults = new ArrayList<>();

    final List<Wish> wishes = new ArrayList<>();
    final List<Duration> graces = new ArrayList<>();
    final List<String> said = new ArrayList<>();
    final SimulatedJobRoot root;
    final Termination termination;
    final int status;
    /** Whether a fault has struck that no job can survive. */
    boolean doomed;

    private final Mailbox mailbox = new Mailbox(this);
    private final TreeRoot.Channel channel;
    private final DaemonBootstrap bootstrap;
    private final SpawnPlanner planner;
    private final BitSet present = new BitSet();
    private final Set<Integer> stepsWithAnAbsentRank = new HashSet<>();
    private final int faultsInAHundred;
    private final Map<Integer, State> states = new HashMap<>();
    private final Map<StepPlan, Integer> ids = new IdentityHashMap<>();
    private boolean launched;
    private boolean finishing;

    JobOrdering(long seed) throws UsageException, InterruptedException {
        this(seed, "");
    }

    /** With options for a failure, each followed by a space, the job has two spare hosts. */
    JobOrdering(long seed, String recovery) throws UsageException, InterruptedException {
        random = new Random(new SplittableRandom(seed).nextLong());
        faultsInAHundred = List.of(0, 3, 15).get(random.nextInt(3));
        int hosts = 1 + random.nextInt(6);
        int allHosts = hosts + (recovery.isEmpty() ? 0 : 2);
        JobSpec spec = parse("run " + recovery + "-launcher fork --tree "
                + List.of("flat", "kary:2", "binomial").get(random.nextInt(3))
                + " --node-timeout 5 --grace 3 -hosts n[1-" + allHosts + "] -ppn 2 -n " + (2 * hosts) + " app");
        settings = spec.settings();
        ClusterSpec cluster = spec.cluster();
        List<Machine> machines = Machine.network(allHosts + 1, clock, this::carry);
        List<String> names =
                cluster.allHosts().stream().map(each -> each.host().name()).toList();
        var tree = new TreeRoot(
                new TreeSettings(
                        cluster.shape(),
                        cluster.nodeTimeout(),
                        names,
                        cluster.nodes().size()),
                clock);
        machines.get(0).listen(tree::adopt);
        channel = tree.open(ChannelIds.ORDERS, this);
        names.forEach(name -> nodes.add(new SimulatedNode(this, name, machines.get(nodes.size() + 1))));
        var facts = new JobFacts("mpiexec", 1, "app", "head", "/", 0, Duration.ZERO, settings, StepPlan.firstOf(spec));
        root = new SimulatedJobRoot(
                tree,
                clock,
                spec.launch().size(),
                switch (settings.recovery().rule()) {
                    case KEEP_GOING -> OnLoss.KEEP_GOING;
                    case ULFM -> OnLoss.ULFM;
                    default -> OnLoss.FAIL;
                });
        planner = new SpawnPlanner(facts, cluster, (path, limit) -> "");
        for (int spare = hosts; spare < allHosts; spare++) {
            planner.avoid(spare);
        }
        var supervisor = new Supervisor(facts, root, this, mailbox);
        termination = supervisor.termination();
        bootstrap = new DaemonBootstrap(
                cluster,
                (job, member, onEnded) -> startDaemon(nodes.get(member - 1), onEnded),
                mailbox,
                termination,
                quit -> channel.broadcast(RangeSet.of(present), new byte[0]));
        if (isFaulty()) {
            clock.schedule(sometime(), () -> {
                faults.add(cause -> cause.message().endsWith("wireup kill"));
                root.kill.run();
            });
        }
        status = supervisor.run(this);
        // A node that is cut off ends its ranks by itself.
        clock.runUntil(() -> false, Duration.ofSeconds(30));
    }

    private static JobSpec parse(String line) throws UsageException {
        var context = new Context(Map.of(), "head", (path, limit) -> "", 1, Topology.ofThisMachine(List.of()));
        return ((Command.Run) CommandLine.parse(List.of(line.split(" ", -1)), context)).job();
    }

    /** One rank of a step at most stays away, since a step whose ranks all did would wait for nobody. */
    RankFault nextRankFault(int step) {
        RankFault fault = isFaulty() ? RankFault.values()[1 + random.nextInt(4)] : RankFault.NONE;
        if (fault == RankFault.STALLS
                && settings.recovery().rule() != Recovery.Rule.END
                && settings.recovery().maxRestarts() == 0) {
            // Nobody may be left to wait for it, and then the job rightly lasts as long as it does.
            return RankFault.NONE;
        }
        boolean staysAway = fault == RankFault.DESERTS || fault == RankFault.STALLS;
        return staysAway && !stepsWithAnAbsentRank.add(step) ? RankFault.NONE : fault;
    }

    Optional<Request.Spawn> nextSpawn() {
        if (wishes.size() >= 4 || random.nextInt(4) > 0) {
            return Optional.empty();
        }
        var program = new Request.Program(
                2 + random.nextInt(3), List.of(random.nextInt(4) == 0 ? MISSING : "child"), Map.of());
        return Optional.of(new Request.Spawn(List.of(program), Map.of()));
    }

    List<Reply> repliesTo(Request.Spawn spawn) {
        wishes.add(new Wish(spawn.programs().get(0).command().get(0), new ArrayList<>()));
        return wishes.get(wishes.size() - 1).replies();
    }

    void strike(Predicate<Cause> naming, Runnable blow) {
        doomed = true;
        faults.add(naming);
        blow.run();
    }

    Duration someDelay() {
        return Duration.ofNanos(random.nextInt(random.nextInt(20) == 0 ? 70_000_000 : 500_000));
    }

    private Duration sometime() {
        return Duration.ofNanos(random.nextInt(1 << (22 + random.nextInt(9))));
    }

    private boolean isFaulty() {
        return random.nextInt(100) < faultsInAHundred;
    }

    private void carry(Machine from, Machine to, Frame frame, Runnable deliver) {
        clock.schedule(someDelay(), deliver);
        if (random.nextInt(10) == 0) {
            clock.schedule(someDelay().multipliedBy(3), deliver);
        }
    }

    private void startDaemon(SimulatedNode node, Consumer<String> onEnded) {
        clock.schedule(someDelay(), node::join);
        if (isFaulty()) {
            List<Runnable> blows = List.of(node.machine::crash, node.machine::freeze, node.machine::cutOff);
            Runnable blow = blows.get(random.nextInt(blows.size()));
            clock.schedule(sometime(), () -> {
                faults.add(cause -> cause.rank() < 0 && cause.message().contains(node.name));
                blow.run();
            });
        }
    }

    private void ask(
            RangeSet members, BiConsumer<SimulatedNode, Consumer<String>> order, Consumer<Collection<byte[]>> done) {
        orders.add(order);
        byte[] question = new PayloadWriter().number(orders.size() - 1).toBytes();
        channel.ask(members, question, Duration.ZERO, answers -> mailbox.post(() -> done.accept(answers.values())));
    }

    @Override
    public long nanos() {
        return clock.nanos();
    }

    @Override
    public Runnable poll(BlockingQueue<Runnable> events, long nanos) {
        assertThat(clock.nanos())
                .as("the job hangs, with the cause %s and the open steps %s", termination.cause(), root.open)
                .isLessThan(NEVER.toNanos());
        clock.runUntil(() -> !events.isEmpty(), Duration.ofNanos(Math.min(nanos, NEVER.toNanos())));
        return events.poll();
    }

    @Override
    public void runAside(Runnable work) {
        clock.schedule(someDelay(), work);
    }

    @Override
    public void prepare() throws InterruptedException {
        bootstrap.run();
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        StepIdentity identity = root.steps.get(Integer.parseInt(ticket));
        String program = step.programs().get(0).arguments().get(0);
        ids.put(step, identity.id());
        launched = true;
        doomed &= step.attempt() == 0;
        step.ranksByNode()
                .forEach((index, ranks) -> ask(
                        RangeSet.only(index + 1),
                        (node, answer) -> node.start(identity, ranks, program, answer),
                        answers -> {
                            if (answers.isEmpty() && settings.recovery().rule() != Recovery.Rule.END) {
                                clock.schedule(
                                        Duration.ofMillis(1),
                                        () -> mailbox.post(() -> onRefused.accept("lost " + nameOf(index))));
                            }
                            answers.stream()
                                    .filter(why -> why.length > 0)
                                    .forEach(why -> onRefused.accept(new String(why, UTF_8)));
                        }));
    }

    @Override
    public void endAttempt(Runnable afterLastWords, Runnable done) {
        afterLastWords.run();
        ask(RangeSet.of(present), (node, answer) -> node.endAttempt(() -> answer.accept("")), answers -> done.run());
    }

    @Override
    public Nodes nodes() {
        return this;
    }

    @Override
    public State stateOf(int node) {
        return states.getOrDefault(node, State.NOT_ASKED_FOR);
    }

    @Override
    public String nameOf(int node) {
        return nodes.get(node).name;
    }

    @Override
    public void start(int node) {
        states.put(node, State.STARTING);
        bootstrap.startLate(node + 1, why -> states.replace(node, State.STARTING, State.LOST));
    }

    @Override
    public List<Integer> sparesFor(int node) {
        return List.of(nodes.size() - 2, nodes.size() - 1);
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        ask(
                RangeSet.of(present),
                (node, answer) -> node.clear(ids.get(step), () -> answer.accept("")),
                answers -> done.run());
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        mailbox.await(() -> !hasSteps.getAsBoolean() || termination.hasCause());
        ask(
                RangeSet.of(present),
                (node, answer) -> node.whenEmpty(() -> answer.accept("")),
                answers -> finishing = true);
        mailbox.await(() -> finishing);
        bootstrap.dismiss(() -> present);
    }

    @Override
    public void askToEnd(Signal signal) {
        ask(RangeSet.of(present), (node, answer) -> node.end(), answers -> {});
    }

    @Override
    public Optional<SpawnPlanner> planner() {
        return Optional.of(planner);
    }

    @Override
    public void trace(String line) {
        said.add(line);
    }

    @Override
    public void print(boolean toStderr, String text) {
        said.add(text);
    }

    @Override
    public void onMemberAttached(int member) {
        mailbox.post(() -> {
            present.set(member);
            states.put(member - 1, State.UP);
            bootstrap.onAttached(member);
        });
    }

    @Override
    public void onMemberGone(int member, String reason) {
        mailbox.post(() -> {
            present.clear(member);
            states.put(member - 1, State.LOST);
            planner.avoid(member - 1);
            var loss = new Cause("lost_node", 1, "lost n" + member + ": " + reason, 0, -1, "n" + member, 0);
            if (!launched) {
                termination.fail(loss);
            } else if (!finishing) {
                termination.loseNode(loss);
            }
        });
    }
}
