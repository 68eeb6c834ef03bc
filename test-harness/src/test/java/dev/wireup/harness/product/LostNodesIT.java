package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs whose daemons die, freeze or never come. */
class LostNodesIT extends ProductFixture {
    private static final String CHAIN = "mpiexec -launcher fork --tree kary:1 -hosts a,b,c ";

    /** Each rank notes its daemon's JVM, and leaves a process in another session. */
    private Running startChain(String options) throws IOException {
        return start("exec " + CHAIN + options
                        + " sh -c 'trap \"echo $PMI_RANK saved\" TERM; echo $PPID >daemon$PMI_RANK;"
                        + " setsid sleep 100 & echo ready; wait'")
                .awaitReady(3);
    }

    private ProcessHandle daemon(int rank) throws IOException {
        return ProcessHandle.of(Long.parseLong(
                        Files.readString(folder.resolve("daemon" + rank)).strip()))
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({"0, a", "1, b", "2, c"})
    void aKilledDaemonIsNamedAndItsChildrenAreNot(int rank, String host) throws Exception {
        Running job = startChain("");
        daemon(rank).destroyForcibly();

        assertThat(job.finish()
                        .failed(1, "lost " + host + " with rank " + rank + ": ")
                        .stderr())
                .contains("killed by signal 9");
    }

    @ParameterizedTest
    @CsvSource({"0, a", "1, b"})
    void aFrozenDaemonIsNamedAndItsChildrenAreNot(int rank, String host) throws Exception {
        startChain("--node-timeout 2")
                .signal("STOP", daemon(rank).pid())
                .finish()
                .failed(1, "lost " + host + " with rank " + rank + ": it has been silent for 2 s");
    }

    @Test
    void aSignalGetsPastAFrozenDaemonAndEndsTheJobBeforeTheNodeTimeout() throws Exception {
        Result result = startChain("--grace 6")
                .signal("STOP", daemon(1).pid())
                .signal("TERM")
                .finish();

        assertThat(result.status()).isEqualTo(143);
        assertThat(result.stderr()).endsWith("by SIGTERM\nwireup: gave up on b, where the daemon does not answer\n");
        assertThat(result.lines()).containsExactlyInAnyOrder("0 saved", "2 saved");
    }

    @Test
    void anUnreadableStdinIsNoEmptyOne() throws Exception {
        run(CHAIN + "cat </").failed(1, "cannot read stdin on HOST: Is a directory");
        run(CHAIN + "true 0>/dev/null").ok();
    }

    @Test
    void aKilledLauncherLeavesNothingOnAnyNode() throws Exception {
        assertThat(startChain("").signal("KILL").finishUnread().status()).isEqualTo(137);
    }

    @Test
    void aStalledFenceNamesTheMissingRanksAndHosts() throws Exception {
        run(CHAIN
                        + "-ppn 2 --fence-timeout 3 bash -c 'init; case"
                        + " $PMI_RANK in 1|4|5) sleep 100;; esac; pmi barrier_in'")
                .failed(124, "timed out after 3 s in a fence, waiting for rank 1 on a; ranks 4-5 on c");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            echo no route to $1 >&2; exit 255              | no route to b (remote exited with status 255)
            shift; sh -c "/absent$*"                       | not found
            shift; WIREUP_JAVA=/absent/java sh -c "$*"     | cannot run /absent/java
            shift; sh -c "$*" </dev/null                   | no invitation came on stdin
            shift; sh -c "$*" < <(sed -u '1s/ [^ ]* / 9 /;q') | and mpiexec is of version 9
            echo Password: >&2; sleep 100                  | no answer within 5 s; Password:
            """)
    void aHostThatCannotRunTheDaemonIsNamedWithItsError(String trouble, String error) throws Exception {
        write("remote", "#!/bin/bash\nif [ $1 = b ]; then " + trouble + "; else shift; sh -c \"$*\"; fi\n");

        Result result = run("chmod +x remote; mpiexec -launcher-exec ./remote -iface"
                + " lo --join-timeout 5 --tree kary:1 -hosts a,b touch ran");

        assertThat(result.failed(1, "cannot start the daemon on b: ").stderr()).contains(error, "it was tried from a");
        assertThat(folder.resolve("ran")).doesNotExist();
    }
}
