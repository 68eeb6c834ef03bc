package dev.wireup.harness.socket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import jnr.posix.POSIX;
import jnr.posix.POSIXFactory;
import jnr.posix.SpawnFileAction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.newsclub.net.unix.AFUNIXServerSocket;
import org.newsclub.net.unix.FileDescriptorCast;

/** As under Slurm: the embedder has the listener and the tasks, and the agent's JVM starts after them. */
class OtherProcessTest {
    /** The node's JVM. Its stdin is the embedder's listener, and its ticket comes in a variable. */
    public static void main(String[] ignored) throws Exception {
        NodeSpec spec = NodeSpec.of("far", List.of(0)).withListener((ServerSocketChannel) System.inheritedChannel());
        var failed = new CountDownLatch(1);
        try (NodeStep node = new MpiPlugin().stepdPrefork(System.getenv("TICKET"), spec, cause -> failed.countDown())) {
            if (failed.await(60, TimeUnit.SECONDS)) {
                node.taskExited(0, ExitStatus.signalled(15));
            }
        }
    }

    @Test
    @Timeout(120)
    void aTaskThatSpokeBeforeItsAgentStartedIsServed(@TempDir Path folder) throws Exception {
        try (var step = new TestStep(folder, 2);
                var listener = AFUNIXServerSocket.bindOn(folder.resolve("pmi"), true);
                var early = WireClient.connect(folder.resolve("pmi"))) {
            early.write("cmd=wireup_attach version=1 rank=0\ncmd=init pmi_version=1 pmi_subversion=1\n");
            List<String> arguments = List.of(
                    System.getProperty("java.home") + "/bin/java",
                    "-cp",
                    System.getProperty("java.class.path"),
                    OtherProcessTest.class.getName());
            var variables = List.of("TICKET=" + step.client().ticket());
            int descriptor =
                    FileDescriptorCast.using(listener.getFileDescriptor()).as(Integer.class);
            POSIX posix = POSIXFactory.getNativePOSIX();
            long pid = posix.posix_spawnp(
                    arguments.get(0), List.of(SpawnFileAction.dup(descriptor, 0)), arguments, variables);
            step.joinRemotely("near", 1);
            WireClient near = step.connect(1).init(2);
            near.ask("cmd=kvs-put;key=k;value=across;");
            near.send("cmd=kvs-fence;");

            assertThat(early.receive()).startsWith("cmd=response_to_init rc=0");
            assertThat(early.ask("cmd=barrier_in")).isEqualTo("cmd=barrier_out rc=0 tag=0");
            assertThat(early.ask("cmd=get kvsname=" + step.kvsName() + " key=k"))
                    .endsWith(" value=across");

            early.send("cmd=abort exitcode=7");
            assertThat(step.awaitFailure()).hasToString("rank 0 on far aborted with code 7");
            int[] status = {-1};
            posix.waitpid(pid, status, 0);
            assertThat(status).containsExactly(0);
        }
    }
}
