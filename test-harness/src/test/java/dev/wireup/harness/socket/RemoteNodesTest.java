package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.agent.Ticket;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepSpec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes that share nothing with the root but its ticket, as in another process. */
class RemoteNodesTest {
    @TempDir
    Path folder;

    @Test
    void theMappingAndFencesWaitUntilTheLastNodeHasJoined() throws Exception {
        try (var step = new TestStep(folder, 3)) {
            step.joinRemotely("late-numbered", 1);
            WireClient early = step.connect(1).init(2);
            early.send("cmd=info-getjobattr;thrid=a;key=PMI_process_mapping;");
            early.send("cmd=kvs-fence;thrid=b;");
            assertThat(early.ask("cmd=job-getid;thrid=c;")).contains("thrid=c;");

            step.joinRemotely("alpha", 0, 2);

            assertThat(early.receive()).endsWith("value=(vector,(0,2,1),(0,1,1));");
            step.connect(0).init(2).send("cmd=kvs-fence;");
            step.connect(2).init(2).send("cmd=kvs-fence;");
            assertThat(early.receive()).isEqualTo("cmd=kvs-fence-response;thrid=b;rc=0;");
        }
    }

    @Test
    void ringsNamesAndPutsCrossNodesButNodeAttributesDoNot() throws Exception {
        try (var step = new TestStep(folder, 3)) {
            var ranks = new ArrayList<WireClient>();
            for (int rank = 0; rank < 3; rank++) {
                step.joinRemotely("n" + rank, rank);
                ranks.add(step.connect(rank).init(2));
            }
            ranks.get(0).ask("cmd=info-putnodeattr;key=k;value=local;");
            ranks.get(0).ask("cmd=name-publish;name=sea;port=p;");
            ranks.get(0).ask("cmd=kvs-put;key=k;value=everywhere;");
            ranks.get(0).send("cmd=barrier_in group=0,1:1");
            ranks.get(1).ask("cmd=barrier_in group=0,1:1");
            ranks.get(0).receive();
            assertThat(ranks.get(1).ask("cmd=kvs-get;key=k;")).endsWith("value=everywhere;");
            assertThat(ranks.get(2).ask("cmd=kvs-get;key=k;")).endsWith("found=FALSE;");
            assertThat(ranks.get(2).ask("cmd=barrier_in group=NODE:1")).endsWith("tag=1");
            for (int rank = 0; rank < 3; rank++) {
                ranks.get(rank).send("cmd=kvs-fence;");
                ranks.get(rank).send("cmd=ring;ring-count=1;ring-left=l" + rank + ";ring-right=r" + rank + ";");
            }

            WireClient last = ranks.get(2);
            assertThat(last.receive()).isEqualTo("cmd=kvs-fence-response;rc=0;");
            assertThat(last.receive()).endsWith("ring-count=2;ring-left=r1;ring-right=l0;");
            assertThat(last.ask("cmd=kvs-get;key=k;")).endsWith("value=everywhere;");
            assertThat(last.ask("cmd=name-lookup;name=sea;")).endsWith("port=p;");
            assertThat(last.ask("cmd=info-getnodeattr;key=k;wait=FALSE;")).endsWith("found=FALSE;");
        }
    }

    @Test
    void megabytesCrossInOneFence() throws Exception {
        try (var step = new TestStep(folder, 2)) {
            step.joinRemotely("a", 0);
            step.joinRemotely("b", 1);
            WireClient writer = step.connect(0).init(2);
            WireClient reader = step.connect(1).init(2);
            for (int key = 0; key < 1000; key++) {
                writer.ask("cmd=kvs-put;key=" + key + ";value=" + "\u00fe".repeat(16_000) + key + ";");
            }
            writer.send("cmd=kvs-fence;");
            reader.ask("cmd=kvs-fence;");

            for (int key = 0; key < 1000; key += 111) {
                assertThat(reader.ask("cmd=kvs-get;key=" + key + ";")).endsWith("\u00fe".repeat(16_000) + key + ";");
            }
        }
    }

    @Test
    void aNodeMayGoWithItsLastTask() throws Exception {
        try (var step = new TestStep(folder, 2)) {
            for (int rank = 0; rank < 2; rank++) {
                try (NodeStep node = step.joinRemotely("n" + rank, rank)) {
                    node.taskExited(0, ExitStatus.exited(0));
                }
            }
            assertThat(step.client().fini(Duration.ofSeconds(20)).failure()).isEmpty();
        }
    }

    @Test
    void aNodeThatGoesBeforeItsTasksIsNamed() throws Exception {
        try (var step = new TestStep(folder, 3)) {
            step.joinRemotely("alpha", 0);
            step.joinRemotely("omega", 1, 2).close();

            assertThat(step.awaitFailure().host()).contains("omega");
            assertThat(step.awaitFailure().message()).startsWith("lost omega with ranks 1-2");
        }
    }

    @Test
    void ranksThatDoNotFitAreRefusedAndTheStepGoesOn() throws Exception {
        try (var step = new TestStep(folder, 2)) {
            step.joinRemotely("alpha", 0);

            assertThatThrownBy(() -> step.joinRemotely("beta", 0, 1))
                    .hasMessageEndingWith("rank 0 is already on alpha");
            assertThatThrownBy(() -> step.joinRemotely("beta", 2)).hasMessageEndingWith("outside a step of 2");

            step.joinRemotely("beta", 1);
            assertThat(step.hasFailed()).isFalse();
        }
    }

    @Test
    void aWrongSecretAndAStrangerAreDroppedAndTheStepGoesOn() throws Exception {
        try (var step = new TestStep(folder, 1);
                var stranger = new Socket()) {
            String ticket = step.client().ticket();
            stranger.connect(Ticket.parse(ticket).root());
            stranger.getOutputStream().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            assertThat(stranger.getInputStream().readAllBytes()).hasSize(32);

            assertThatThrownBy(
                            () -> new MpiPlugin().stepdPrefork(ticket + "0", NodeSpec.of("a", List.of(0)), cause -> {}))
                    .hasMessageEndingWith("it does not share this step's secret");

            step.joinRemotely("alpha", 0);
            assertThat(step.hasFailed()).isFalse();
        }
    }

    @Test
    void aRootThatListensEverywhereIsReachedAtTheAddressThatItsNodeIsGiven() throws IOException {
        NodeSpec spec = NodeSpec.of("alpha", List.of(0)).reachingRootAt(InetAddress.getByName("127.0.0.2"));
        try (ClientStep client =
                        new MpiPlugin().clientPrelaunch(StepSpec.ofSize(1).listeningEverywhere(), cause -> {});
                NodeStep node = new MpiPlugin().stepdPrefork(client.ticket(), spec, cause -> {})) {
            node.taskExited(0, ExitStatus.exited(0));
            assertThat(client.fini(Duration.ofSeconds(20)).failure()).isEmpty();
        }
    }

    @Test
    void ranksThatNoNodeBringsAreNamedAfterTheJoinTimeout() throws IOException {
        StepSpec spec = StepSpec.ofSize(3).withJoinTimeout(Duration.ofMillis(1));
        try (ClientStep client = new MpiPlugin().clientPrelaunch(spec, cause -> {})) {
            assertThat(client.fini(Duration.ofSeconds(20)).toString()).startsWith("no node joined with ranks 0-2");
        }
    }
}
