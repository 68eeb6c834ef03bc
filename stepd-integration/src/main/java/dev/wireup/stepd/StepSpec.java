package dev.wireup.stepd;

import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.root.TreeSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the root must know of a step. Where the ranks are, it learns from the nodes as they join. Immutable. */
public final class StepSpec {
    private final int size;
    private final InetAddress address;
    private final TreeSettings tree;
    private final StepRules rules;
    private final SpawnContext spawnContext;
    private final @Nullable SharedStepRoot sharedRoot;

    private StepSpec(
            int size,
            InetAddress address,
            TreeSettings tree,
            StepRules rules,
            SpawnContext spawnContext,
            @Nullable SharedStepRoot sharedRoot) {
        this.spawnContext = spawnContext;
        this.sharedRoot = sharedRoot;
        this.size = size;
        this.address = address;
        this.tree = tree;
        this.rules = rules;
    }

    /** A step of ranks 0 to {@code size - 1}, whose nodes join over loopback within a minute. */
    public static StepSpec ofSize(int size) {
        if (size < 1 || size > RangeSet.LIMIT) {
            throw new IllegalArgumentException("a step has 1 to " + RangeSet.LIMIT + " ranks, not " + size);
        }
        return new StepSpec(
                size,
                InetAddress.getLoopbackAddress(),
                new TreeSettings(Shape.KARY, TreeSettings.DEFAULT_TIMEOUT, List.of()),
                new StepRules(Duration.ofMinutes(1), Duration.ZERO, false),
                SpawnContext.NONE,
                null);
    }

    /** The same settings for a step of another size, such as the next attempt at one that has lost a node. */
    public StepSpec withSize(int ranks) {
        return new StepSpec(ofSize(ranks).size, address, tree, rules, spawnContext, sharedRoot);
    }

    /** The address of this machine that the nodes connect to. */
    public StepSpec listeningOn(InetAddress local) {
        if (local.isAnyLocalAddress()) {
            throw new IllegalArgumentException("nodes cannot connect to " + local.getHostAddress());
        }
        return new StepSpec(size, local, tree, rules, spawnContext, sharedRoot);
    }

    /** Every address of this machine. Each node must then be told one, with {@link NodeSpec#reachingRootAt}. */
    public StepSpec listeningEverywhere() {
        return new StepSpec(size, new InetSocketAddress(0).getAddress(), tree, rules, spawnContext, sharedRoot);
    }

    /** How many nodes will join, from which the tree's shape is chosen. Without it the tree is k-ary. */
    public StepSpec withNodeCount(int nodes) {
        if (nodes < 1 || nodes > size) {
            throw new IllegalArgumentException("a step of " + size + " ranks cannot have " + nodes + " nodes");
        }
        return with(new TreeSettings(Shape.Crossover.DEFAULT.shapeFor(nodes), tree.timeout(), List.of())
                .withEncryption(tree.encryption()));
    }

    /** The step fails if some rank has no node after this long. */
    public StepSpec withJoinTimeout(Duration timeout) {
        return with(new StepRules(
                checked("join", timeout),
                rules.fenceTimeout(),
                rules.directModex(),
                rules.independentExits(),
                rules.onLoss()));
    }

    /** A node that has been silent this long is lost, and so is a root. At least a second; 30 by default. */
    public StepSpec withNodeTimeout(Duration timeout) {
        if (timeout.compareTo(TreeSettings.MIN_TIMEOUT) < 0) {
            throw new IllegalArgumentException("a node timeout is at least a second, not " + timeout);
        }
        return with(
                new TreeSettings(tree.shape(), checked("node", timeout), List.of()).withEncryption(tree.encryption()));
    }

    /**
     * Encrypts every link between the step's nodes, or none. By default, those that leave a machine are encrypted. The
     * nodes learn this from the root.
     */
    public StepSpec withEncryption(boolean encrypted) {
        return with(tree.withEncryption(encrypted ? Encryption.ALWAYS : Encryption.NEVER));
    }

    /** The step fails if a fence waits this long, and the message names the missing ranks. By default it never does. */
    public StepSpec withFenceTimeout(Duration timeout) {
        return with(new StepRules(
                rules.joinTimeout(),
                checked("fence", timeout),
                rules.directModex(),
                rules.independentExits(),
                rules.onLoss()));
    }

    /**
     * A fence moves keys but no values, and a get fetches the value from its node. So no node may be closed while a
     * rank elsewhere may still want one of its values.
     */
    public StepSpec withDirectModex() {
        return with(new StepRules(
                rules.joinTimeout(), rules.fenceTimeout(), true, rules.independentExits(), rules.onLoss()));
    }

    /**
     * For an embedder whose steps may not be MPI programs at all. A task that fails before it has spoken PMI, or after
     * it has finalized, then fails the step only if another waits for it. So does a lost node.
     */
    public StepSpec withIndependentExits() {
        return with(
                new StepRules(rules.joinTimeout(), rules.fenceTimeout(), rules.directModex(), true, rules.onLoss()));
    }

    /**
     * A rank that fails, or a node that is lost, is told to {@link ClientHost#rankLost}, and the other ranks run on. A
     * fence that needs a lost rank gives its members an error. The step's outcome is the first loss. An abort still
     * fails the step at once.
     */
    public StepSpec withKeepGoing() {
        return with(OnLoss.KEEP_GOING);
    }

    /**
     * As {@link #withKeepGoing}, for programs that use Open MPI 5's fault tolerance. The other ranks learn of a death
     * inside MPI, and the step succeeds if they all do.
     */
    public StepSpec withUlfm() {
        return with(OnLoss.ULFM);
    }

    /** {@code MPI_UNIVERSE_SIZE}, or -1 for no bound. It is never less than the step's size, which is the default. */
    public StepSpec withUniverseSize(int slots) {
        if (slots < SpawnContext.UNBOUNDED) {
            throw new IllegalArgumentException("a universe cannot have " + slots + " slots");
        }
        return new StepSpec(
                size,
                address,
                tree,
                rules,
                new SpawnContext(slots, spawnContext.parent(), spawnContext.preput()),
                sharedRoot);
    }

    /** The child's universe has room for {@code jobSize} ranks, its own among them. */
    StepSpec forChild(int childSize, int jobSize, SharedStepRoot shared, String parent, Map<String, String> preput) {
        int universe = spawnContext.universeSize() == SpawnContext.UNBOUNDED
                ? SpawnContext.UNBOUNDED
                : Math.max(spawnContext.universeSize(), jobSize);
        return new StepSpec(childSize, address, tree, rules, new SpawnContext(universe, parent, preput), shared);
    }

    SpawnContext spawnContext() {
        return spawnContext;
    }

    /** Null unless the step is spawned. */
    @Nullable
    SharedStepRoot sharedRoot() {
        return sharedRoot;
    }

    int size() {
        return size;
    }

    InetAddress address() {
        return address;
    }

    TreeSettings tree() {
        return tree;
    }

    StepRules rules() {
        return rules;
    }

    private StepSpec with(TreeSettings changed) {
        return new StepSpec(size, address, changed, rules, spawnContext, sharedRoot);
    }

    private StepSpec with(OnLoss onLoss) {
        return with(new StepRules(
                rules.joinTimeout(), rules.fenceTimeout(), rules.directModex(), rules.independentExits(), onLoss));
    }

    private StepSpec with(StepRules changed) {
        return new StepSpec(size, address, tree, changed, spawnContext, sharedRoot);
    }

    private static Duration checked(String kind, Duration timeout) {
        if (timeout.isNegative() || timeout.isZero() || timeout.toDays() > 36_500) {
            throw new IllegalArgumentException(
                    "a " + kind + " timeout is above zero and at most a century, not " + timeout);
        }
        return timeout;
    }
}
