package dev.wireup.harness.socket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.timeout;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.verifyNoMoreInteractions;

import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeHost;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepOutcome;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.embedding.Embeddings;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import jnr.posix.POSIX;
import jnr.posix.POSIXFactory;
import jnr.posix.SpawnFileAction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HooksTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final MpiPlugin plugin = new MpiPlugin();
    private final ClientHost clientHost = mock(ClientHost.class);
    private final NodeHost nodeHost = mock(NodeHost.class);

    @Test
    void anEmbedderSpawnsRealTasksWithTheDescriptorAndVariables() throws IOException {
        POSIX posix = POSIXFactory.getNativePOSIX();
        String script = "for request in 'init pmi_version=1 pmi_subversion=1' barrier_in finalize; do"
                + " echo cmd=$request >&$PMI_FD; read reply <&$PMI_FD; done; [ \"$reply\" = 'cmd=finalize_ack rc=0' ]";
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), clientHost)) {
            NodeStep node = plugin.stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(0, 1)), nodeHost);
            long[] pids = new long[2];
            for (int local = 0; local < 2; local++) {
                TaskSetup task = node.stepdTask(local);
                var actions = List.of(SpawnFileAction.dup(task.descriptor(), 3));
                pids[local] = posix.posix_spawnp("/bin/sh", actions, List.of("sh", "-c", script), List.of("PMI_FD=3"));
                task.closeDescriptor();
            }
            for (int local = 0; local < 2; local++) {
                int[] status = new int[1];
                assertThat(posix.waitpid(pids[local], status, 0)).isEqualTo(pids[local]);
                node.taskExited(local, ExitStatus.fromWaitStatus(status[0]));
            }

            assertThat(client.fini(PATIENCE).failure()).isEmpty();
        }
        verify(clientHost, never()).stepFailed(any());
        verifyNoInteractions(nodeHost);
    }

    @Test
    void bothEmbeddersHearTheFirstCauseOnceEvenIfOneThrows() throws IOException {
        doThrow(new IllegalStateException("the embedder's own bug"))
                .when(clientHost)
                .stepFailed(any());
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), clientHost)) {
            NodeStep node = plugin.stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(1, 0)), nodeHost);
            node.taskExited(0, ExitStatus.signalled(11));
            verify(nodeHost, timeout(20_000)).stepFailed(argThat(failure -> failure.exitStatus() == 139));
            node.taskExited(1, ExitStatus.signalled(15));

            StepFailure failure = client.fini(PATIENCE).failure().orElseThrow();

            assertThat(failure.rank()).hasValue(1);
            assertThat(failure).hasToString("rank 1 on alpha was killed by signal 11 (SIGSEGV)");
        }
        verify(clientHost).stepFailed(argThat(failure -> failure.exitStatus() == 139));
        verify(clientHost).stepFailed(any());
        verifyNoMoreInteractions(nodeHost);
    }

    @Test
    void everyHookIsHarmlessTwice() throws IOException {
        ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(1), clientHost);
        NodeSpec spec = NodeSpec.of("alpha", List.of(0));
        NodeStep node = plugin.stepdPrefork(client.ticket(), spec, nodeHost);

        assertThat(plugin.stepdPrefork(client.ticket(), spec, nodeHost)).isSameAs(node);
        assertThat(node.stepdTask(0).descriptor()).isEqualTo(node.stepdTask(0).descriptor());
        node.taskExited(0, ExitStatus.exited(0));
        node.taskExited(0, ExitStatus.exited(1));
        node.close();
        node.close();
        StepOutcome outcome = client.fini(PATIENCE);
        client.close();
        node.close();

        assertThat(client.fini(PATIENCE)).isSameAs(outcome);
        assertThat(outcome.failure()).isEmpty();
    }

    @Test
    void aNodeHearsThatItsRootHasGone() throws IOException {
        ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(1), clientHost);
        try (NodeStep node =
                new MpiPlugin().stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(0)), nodeHost)) {
            client.close();

            verify(nodeHost, timeout(20_000)).stepFailed(any());
            node.taskExited(0, ExitStatus.signalled(9));
        }
        assertThatThrownBy(() -> plugin.stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(0)), nodeHost))
                .hasMessageStartingWith("alpha cannot join the step: 127.0.0.1:");
    }

    @Test
    void aNodeThatComesAfterTheFailureCanBeToldFromOneThatIsRefused() throws IOException {
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), clientHost)) {
            NodeStep first =
                    plugin.stepdPrefork(client.ticket(), NodeSpec.of("the step has failed", List.of(0)), nodeHost);
            assertThatThrownBy(() -> plugin.stepdPrefork(client.ticket(), NodeSpec.of("twin", List.of(0)), nodeHost))
                    .isInstanceOfSatisfying(
                            IOException.class,
                            error -> assertThat(Embeddings.cameTooLate(error)).isFalse());

            first.taskExited(0, ExitStatus.exited(3));

            assertThatThrownBy(() -> plugin.stepdPrefork(client.ticket(), NodeSpec.of("late", List.of(1)), nodeHost))
                    .hasMessageEndingWith("exited with status 3")
                    .isInstanceOfSatisfying(
                            IOException.class,
                            error -> assertThat(Embeddings.cameTooLate(error)).isTrue());
        }
    }

    @Test
    void aTasksEnvironmentLosesAnOuterLaunchersVariablesAndNeverHoldsTheSecret() throws IOException {
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(9), clientHost)) {
            NodeStep node = plugin.stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(3, 7)), nodeHost);
            var environment = new HashMap<>(Map.of(
                    "PMI_PORT", "x", "PMIX_RANK", "1", "SLURM_MPI_TYPE", "pmix_v4", "SLURM_TASKS_PER_NODE", "3,1"));
            environment.put("PMIX_INSTALL_PREFIX", "/opt");

            node.stepdTask(1).applyTo(environment);

            assertThat(environment.remove("PMIX_INSTALL_PREFIX")).isEqualTo("/opt");
            assertThat(environment.remove("PMI_JOBID")).matches("wireup-\\p{XDigit}{16}");
            assertThat(environment)
                    .isEqualTo(Map.of(
                            "PMI_RANK", "7",
                            "PMI_SIZE", "9",
                            "MPI_LOCALRANKID", "1",
                            "MPI_LOCALNRANKS", "2",
                            "SLURM_TASKS_PER_NODE", "3,1",
                            "I_MPI_NODEMAP_ALGORITHM", "pmi_process_mapping"));
        }
    }

    @Test
    void overPmiPortARankIsClaimedOnceAndOnlyWithItsId() throws IOException {
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), clientHost)) {
            NodeSpec spec = NodeSpec.of("alpha", List.of(0, 1))
                    .withAppnums(List.of(0, 4))
                    .withPmiPort();
            NodeStep node = plugin.stepdPrefork(client.ticket(), spec, nodeHost);
            int port = Integer.parseInt(
                    node.stepdTask(0).variables().get("PMI_PORT").split(":", 2)[1]);
            String claim = "cmd=initack pmiid=" + node.stepdTask(0).variables().get("PMI_ID");
            try (var guesser = new WireClient(new Socket("127.0.0.1", port));
                    var one = new WireClient(new Socket("127.0.0.1", port));
                    var late = new WireClient(new Socket("127.0.0.1", port));
                    var two = new WireClient(new Socket("127.0.0.1", port))) {
                assertThat(guesser.ask("cmd=initack pmiid=0")).isEqualTo("cmd=initack rc=1 msg=no_such_rank");
                assertThat(List.of(one.ask(claim), one.receive(), one.receive(), one.receive()))
                        .containsExactly("cmd=initack rc=0", "cmd=set size=2", "cmd=set rank=0", "cmd=set debug=0");
                assertThat(late.ask(claim)).isEqualTo("cmd=initack rc=1 msg=no_such_rank");
                String id = node.stepdTask(1).variables().get("PMI_ID");
                assertThat(two.init(2).ask("cmd=fullinit;srcid=" + id + ";")).contains(";rank=1;size=2;appnum=4;");
            }
        }
    }

    @Test
    void aThousandStepsInARowAndManyAtOnceLeakNothing(@TempDir Path temporary) throws Exception {
        Set<Thread> ofOtherTests = Thread.getAllStackTraces().keySet();
        runStep(0);
        String original = System.setProperty("java.io.tmpdir", temporary.toString());
        long descriptors = openDescriptors();
        ExecutorService threads = Executors.newFixedThreadPool(16);
        try {
            for (int round = 0; round < 1000; round++) {
                runStep(round);
            }
            List<Callable<Integer>> steps = IntStream.range(0, 160)
                    .<Callable<Integer>>mapToObj(round -> () -> runStep(round))
                    .toList();
            assertThat(threads.invokeAll(steps))
                    .allSatisfy(step -> assertThat(step.get()).isPositive());
        } finally {
            threads.shutdown();
            System.setProperty("java.io.tmpdir", original);
        }

        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("wireup") && !ofOtherTests.contains(thread));
        assertThat(temporary).isEmptyDirectory();
        await().until(() -> openDescriptors() <= descriptors);
    }

    /** By turns a step succeeds, fails or is abandoned, beside its root or over TCP. */
    private int runStep(int round) throws IOException {
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), cause -> {});
                NodeStep node = (round % 2 == 0 ? plugin : new MpiPlugin())
                        .stepdPrefork(client.ticket(), NodeSpec.of("alpha", List.of(0, 1)), cause -> {})) {
            int descriptor = node.stepdTask(0).descriptor();
            if (round % 3 < 2) {
                node.taskExited(0, ExitStatus.exited(round % 3));
                node.taskExited(1, ExitStatus.exited(0));
                assertThat(client.fini(PATIENCE).failure().isPresent()).isEqualTo(round % 3 == 1);
            }
            return descriptor;
        }
    }

    private static long openDescriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
