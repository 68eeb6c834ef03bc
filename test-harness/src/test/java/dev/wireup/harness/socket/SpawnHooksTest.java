package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.StepStage;
import dev.wireup.tree.io.Acceptor;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** An embedder of the public hooks that spawns. */
class SpawnHooksTest {
    private final MpiPlugin plugin = new MpiPlugin();
    private final BlockingQueue<SpawnRequest> requests = new LinkedBlockingQueue<>();
    private final List<StepStage> stages = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    private WireClient connect(NodeStep node, String socket) throws IOException {
        WireClient client = WireClient.connect(folder.resolve(socket));
        client.write(new String(node.stepdTask(0).preamble(), UTF_8));
        return client.init(2);
    }

    private NodeStep join(ClientStep step, String socket) throws IOException {
        ServerSocketChannel listener = Acceptor.bind(UnixDomainSocketAddress.of(folder.resolve(socket)));
        return new MpiPlugin()
                .stepdPrefork(step.ticket(), NodeSpec.of(socket, List.of(0)).withListener(listener), failure -> {});
    }

    @Test
    @Timeout(60)
    void aChildPassesItsStagesAndSharesNamesAndValuesWithItsParent() throws Exception {
        ClientHost embedder = mock(ClientHost.class);
        doAnswer(call -> requests.add(call.getArgument(0))).when(embedder).spawnRequested(any());
        doAnswer(call -> stages.add(call.getArgument(0))).when(embedder).stageReached(any());
        try (ClientStep parentStep = plugin.clientPrelaunch(StepSpec.ofSize(1), embedder);
                NodeStep parentNode = join(parentStep, "a");
                WireClient parent = connect(parentNode, "a")) {
            String parentName = parentNode.stepdTask(0).variables().get("PMI_JOBID");
            parent.ask("cmd=kvs-put;key=k;value=the parent's;");
            parent.send("cmd=spawn;ncmds=1;preputcount=1;ppkey0=gift;ppval0=g;subcmd=kid;maxprocs=1;argc=1;argv0=x;");
            SpawnRequest request = requests.take();
            assertThat(request.programs()).containsExactly(new SpawnRequest.Program(1, List.of("kid", "x"), Map.of()));
            stages.clear();

            try (ClientStep childStep = plugin.clientPrelaunch(request.stepSpec(), embedder);
                    NodeStep childNode = join(childStep, "b");
                    WireClient child = connect(childNode, "b")) {
                request.accept(childStep);
                assertThat(parent.receive())
                        .endsWith("jobid=" + childNode.stepdTask(0).variables().get("PMI_JOBID") + ";");
                assertThat(childNode.stepdTask(0).variables()).containsEntry("PMI_SPAWNED", "1");
                assertThat(child.ask("cmd=fullinit;")).contains("spawner-jobid=" + parentName + ";");
                assertThat(child.ask("cmd=kvs-get;key=gift;")).endsWith("value=g;");
                assertThat(child.ask("cmd=job-connect;jobid=" + parentName + ";"))
                        .endsWith("rc=0;kvscopy=FALSE;");
                assertThat(child.ask("cmd=job-connect;jobid=stranger;")).endsWith("errmsg=unknown_jobid;");
                assertThat(child.ask("cmd=kvs-get;jobid=" + parentName + ";key=k;"))
                        .endsWith("value=the parent's;");
                assertThat(child.ask("cmd=kvs-get;jobid=" + parentName + ";key=no;"))
                        .endsWith("found=FALSE;");
                assertThat(child.ask("cmd=job-disconnect;jobid=" + parentName + ";"))
                        .endsWith("rc=0;");
                child.ask("cmd=name-publish;name=sea;port=p;");
                assertThat(parent.ask("cmd=name-lookup;name=sea;")).endsWith("port=p;");
                child.ask("cmd=finalize;");
                childNode.taskExited(0, ExitStatus.exited(0));
                assertThat(childStep.fini(Duration.ofSeconds(20)).failure()).isEmpty();
            }

            assertThat(stages).containsExactly(StepStage.values());
            assertThat(parent.ask("cmd=name-lookup;name=sea;")).endsWith("errmsg=name_not_found;");
        }
    }
}
