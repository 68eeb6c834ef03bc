package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.StepStage;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an embedder may choose for a step of two ranks, each on a node of its own. */
@Timeout(60)
class EmbedderChoicesTest implements ClientHost {
    private static final StepSpec TWO = StepSpec.ofSize(2).withNodeCount(2);

    private final CompletableFuture<StepFailure> failure = new CompletableFuture<>();
    private final CompletableFuture<SpawnRequest> spawn = new CompletableFuture<>();
    private final CompletableFuture<StepStage> launched = new CompletableFuture<>();
    private final List<StepFailure> losses = new CopyOnWriteArrayList<>();
    private final List<NodeStep> nodes = new ArrayList<>();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @TempDir
    Path folder;

    @Override
    public void stepFailed(StepFailure cause) {
        failure.complete(cause);
    }

    @Override
    public void rankLost(StepFailure loss) {
        losses.add(loss);
    }

    @Override
    public void spawnRequested(SpawnRequest request) {
        spawn.complete(request);
    }

    @Override
    public void stageReached(StepStage stage) {
        if (stage == StepStage.LAUNCHED) {
            launched.complete(stage);
        }
    }

    @AfterEach
    void closeEverything() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    @Test
    void aFenceTimeoutFailsTheStepWithItsOwnKind() throws Exception {
        start(TWO.withFenceTimeout(Duration.ofMillis(100)));

        connect(0).send("cmd=kvs-fence;");

        assertThat(failure.get().kind()).isEqualTo("fence_timeout");
        assertThat(failure.get().message()).contains("rank 1");
    }

    @Test
    void withIndependentExitsATaskOutsideMpiMayFail() throws Exception {
        ClientStep step = start(TWO.withIndependentExits());

        nodes.get(0).taskExited(0, ExitStatus.exited(3));
        nodes.get(1).taskExited(0, ExitStatus.exited(0));

        assertThat(step.fini(Duration.ofSeconds(20)).failure()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStepMayGoOnWithoutATaskAndOnlyUlfmForgivesTheLoss(boolean ulfm) throws Exception {
        ClientStep step = start(ulfm ? TWO.withUlfm() : TWO.withKeepGoing());
        WireClient survivor = connect(0);
        connect(1);

        survivor.send("cmd=kvs-fence;");
        nodes.get(1).taskExited(0, ExitStatus.exited(3));

        assertThat(survivor.receive()).contains("a_member_has_failed");
        assertThat(survivor.ask("cmd=finalize;")).contains("rc=0");
        assertThat(failure).isNotDone();
        nodes.get(0).taskExited(0, ExitStatus.exited(0));
        assertThat(step.fini(Duration.ofSeconds(20)).failure().map(StepFailure::exitStatus))
                .isEqualTo(ulfm ? Optional.empty() : Optional.of(3));
        assertThat(losses)
                .singleElement()
                .extracting(StepFailure::message)
                .asString()
                .contains("rank 1 on node1");
    }

    @Test
    void theStepIsLaunchedWhenEveryTaskHasStarted() throws Exception {
        start(TWO);

        nodes.forEach(node -> node.taskStarted(0, ProcessHandle.current().pid()));

        assertThat(launched).succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    void aRankSeesItsUniverseAndHearsWhyItsSpawnIsRefused() throws Exception {
        start(TWO.withUniverseSize(9));
        WireClient rank = connect(1);
        assertThat(rank.ask("cmd=info-getjobattr;key=universeSize;")).endsWith("value=9;");

        rank.send("cmd=spawn;ncmds=1;preputcount=0;subcmd=kid;maxprocs=1;argc=0;");
        assertThat(spawn.get().parentRank()).isEqualTo(1);
        spawn.get().refuse("no room");

        assertThat(rank.receive()).endsWith("errmsg=no_room;");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNodeWithPmixIsNotReadyIfTheStepFailsBeforeAllHaveJoined(boolean required) throws Exception {
        try (ClientStep step = new MpiPlugin().clientPrelaunch(TWO, this);
                NodeStep node = new MpiPlugin()
                        .stepdPrefork(
                                step.ticket(), NodeSpec.of("alpha", List.of(0)).withPmix(required), cause -> {})) {
            assertThat(node.ready().toCompletableFuture()).isNotDone();

            node.taskExited(0, ExitStatus.exited(1));

            assertThat(node.ready().toCompletableFuture().get()).isFalse();
        }
    }

    @Test
    void aNodeThatIsClosedBeforeItIsReadyIsLostAndPmixIsNotBlamed() throws Exception {
        ClientStep step = new MpiPlugin().clientPrelaunch(TWO, this);
        opened.push(step);
        NodeStep node = new MpiPlugin()
                .stepdPrefork(step.ticket(), NodeSpec.of("alpha", List.of(0)).withPmix(true), cause -> {});

        node.close();

        assertThat(node.ready().toCompletableFuture()).isCompletedWithValue(false);
        assertThat(failure.get().message()).contains("alpha").doesNotContain("PMIx");
    }

    private ClientStep start(StepSpec spec) throws IOException {
        ClientStep step = new MpiPlugin().clientPrelaunch(spec, this);
        opened.push(step);
        for (int rank = 0; rank < 2; rank++) {
            var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                    .bind(UnixDomainSocketAddress.of(folder.resolve("pmi" + rank)));
            NodeSpec node = NodeSpec.of("node" + rank, List.of(rank)).withListener(listener);
            nodes.add(new MpiPlugin().stepdPrefork(step.ticket(), node, cause -> {}));
            opened.push(nodes.get(rank));
        }
        return step;
    }

    private WireClient connect(int rank) throws IOException {
        WireClient client = WireClient.connect(folder.resolve("pmi" + rank));
        opened.push(client);
        client.write(new String(nodes.get(rank).stepdTask(0).preamble(), ISO_8859_1));
        return client.init(2);
    }
}
