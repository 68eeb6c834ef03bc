package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Nodes with a network stack and an sshd each. */
@Tag("network")
class NamespacesIT extends MpiFixture {
    private static final String NETWORK = TOOLS + "/network 3 ";
    private static final String MPIEXEC = "mpiexec -hosts 10.9.0.1,10.9.0.2,10.9.0.3 --tree kary:1 ";

    @BeforeEach
    void needRoot() {
        Needs.root();
    }

    @Test
    void daemonsFindTheInterfaceThatWorksAndRealRanksCrossIt() throws Exception {
        build(Mpi.MPICH_5);
        run("FI_PROVIDER=tcp " + NETWORK + MPIEXEC + "./app world").printed(worldOf(1, 1, 1));
    }

    @Test
    void aDaemonThatCannotGetThroughListsWhatItTried() throws Exception {
        Result result = run(NETWORK + MPIEXEC + "-iface decoy --join-timeout 6 true");

        result.failed(1, "cannot start the daemon on 10.9.0.1: cannot reach mpiexec: 10.8.0.1:");
    }

    @Test
    void aPartitionIsNamedAndLeavesNothingOnEitherSide() throws Exception {
        write("partition", MPIEXEC + """
                --node-timeout 2 sh -c 'setsid sleep 100 & echo ready; wait' </dev/null &
                read; ip link set to-2 down; echo cut
                wait $!; status=$?
                echo ended; read
                # The far side's sshd waits for its dead connections, so they are ended for it.
                ip netns pids node2 | xargs kill; ip netns pids node3 | xargs kill
                exit $status
                """);
        Running job = start(NETWORK + "bash partition").awaitReady(3).type("\n");

        job.readUntil("ended\n");
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(processes())
                        .map(each -> each.info().command().orElse(""))
                        .noneMatch(command -> command.matches(".*/(sleep|java|wireup|ssh)")));
        job.type("\n").finish().failed(1, "lost 10.9.0.2 with rank 1: it has been silent for 2 s");
    }
}
