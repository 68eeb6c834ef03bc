package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Looking at a job that is stuck. */
class StatusIT extends MpiFixture {
    private static final String FAKED = "mpiexec -launcher fork -hosts a:2,b:2 ";
    private static final String RANK_2_IS_LATE =
            "bash -c 'echo $PPID >daemon$PMI_RANK; init; [ $PMI_RANK != 2 ] || exec sleep 100; pmi barrier_in'";

    private Running startStuck(String command) throws IOException {
        Running job = start(command.replace("mpiexec ", "exec mpiexec --fence-warning 1 "));
        await().atMost(Duration.ofMinutes(1)).until(() -> job.stderr().contains("waiting "));
        return job;
    }

    private String ask(String command, Running job) throws Exception {
        return run("wireup " + command + " " + job.process().pid()).ok().stdout();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void aRankThatHasNotComeToMpiInitIsNamedInEveryProtocol(Mpi mpi) throws Exception {
        Running job = startStuck(build(mpi) + "mpiexec ./app world : sleep 100");

        assertThat(job.stderr()).containsPattern("waiting in .* for rank 1 on ");
        job.signal("TERM").finish();
    }

    @Test
    void statusAnswersWhenANodeDoesNotAndOnlyToItsUser() throws Exception {
        Needs.root();
        Running job = startStuck(FAKED + RANK_2_IS_LATE);
        long daemon = Long.parseLong(Files.readString(folder.resolve("daemon2")).strip());
        String asNobody = "setpriv --reuid nobody --regid nogroup --clear-groups ";

        assertThat(ask("status", job.signal("STOP", daemon))).contains("rank 3 on b: unknown", "b does not answer");
        job.signal("CONT", daemon);
        run("chmod 755 .; cp -a " + PRODUCT + " product; " + asNobody + "product/bin/wireup status "
                        + job.process().pid())
                .failed(1, "you have no job");
        run("stat -c %a /tmp/wireup-job-" + job.process().pid() + "-*").printed("600");
        job.signal("TERM").finish();
    }

    @Test
    void theDoctorPassesNoCheckThatItDidNotRun() throws Exception {
        Result result = run("wireup doctor --version");

        assertThat(result.status()).isOne();
        assertThat(result.stdout()).contains("FAILED  no rank").doesNotContain("reachable", "works");
        assertThat(run("wireup doctor --help").ok().stdout()).startsWith("Usage:");
    }

    @Test
    void theSocketOfADeadJobIsCleared() throws Exception {
        Path socket = Path.of("/tmp/wireup-job-999999999-" + Entropy.hex(4));
        Acceptor.bind(UnixDomainSocketAddress.of(socket)).close();

        assertThat(run("wireup status").ok().stdout()).doesNotContain("job 999999999");
        assertThat(socket).doesNotExist();
    }

    @Test
    void aJobThatIsStillStartingIsWaitedFor() throws Exception {
        write("java", "#!/bin/sh\nsleep 2; exec " + System.getProperty("java.home") + "/bin/java \"$@\"\n");

        run("chmod +x java; WIREUP_JAVA=$PWD/java mpiexec sleep 100 & wireup kill $!; wait $!")
                .failed(143, "the job on ");
    }

    @Test
    void manyRanksFitAScreen() throws Exception {
        Running job = startStuck("mpiexec --pmi pmi -n 200 " + RANK_2_IS_LATE);

        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(ask("status", job).lines())
                        .hasSize(5)
                        .anyMatch(line -> line.startsWith("  ranks 0-1,3-199 on ")));
        job.signal("TERM").finish();
    }

    @Test
    void aTimeoutShowsADeadlocksStacksWithEqualOnesMerged() throws Exception {
        Result deadlock =
                run(build(Mpi.MPICH_4) + "mpiexec --timeout 4 --stacks-on-timeout -n 2 sh -c './app deadlock | cat'");
        assertThat(deadlock.stderr()).containsSubsequence("the stacks at the timeout", "MPI_Recv", "main", "timed out");
        assertThat(deadlock.status()).isEqualTo(124);

        assertThat(run(FAKED
                                + "--fence-timeout 2 --stacks-on-timeout bash -c 'init;"
                                + " [ $PMI_RANK = 0 ] || exec sleep 100; pmi barrier_in'")
                        .stderr())
                .containsSubsequence("ranks 1-3 on a, b:\n", "nanosleep", "timed out");
    }

    @Test
    void aSlowLaunchShowsProgressOnATerminalAndClearsIt() throws Exception {
        write("slow", "#!/bin/sh\n[ $1 = a ] || until [ -e go ]; do sleep 0.1; done\nshift; exec sh -c \"$*\"\n");
        Running job = start(
                "chmod +x slow; exec script -qfec 'mpiexec -launcher-exec ./slow -iface lo -hosts a,b true' /dev/null");

        job.readUntil("wireup: 1 of 2 daemons up, 0 of 2 ranks joined");
        write("go", "");
        assertThat(job.finish().ok().stdout()).endsWith("\r\u001b[K");
    }

    @Test
    void progressIsNotDrawnOnceARankUsesTheTerminal() throws Exception {
        // A long wait is announced well after the first progress line would have been drawn.
        Running job = start("exec script -qfec \"mpiexec --fence-warning 3 bash -c 'init; pmi barrier_in; pmi"
                + " finalize' : bash -c 'echo prompt; "
                + "until [ -e go ]; do sleep 0.1; done; init; pmi barrier_in; pmi finalize'\" /dev/null");
        job.readUntil("prompt");

        assertThat(job.readUntil("so far)")).doesNotContain("ranks joined");

        write("go", "");
        job.finish().ok();
    }

    @Test
    void gdbStartsWithNoSignalBlockedAndFindsEveryRank() throws Exception {
        write("gdb", "#!/bin/bash\ngrep SigBlk /proc/self/status >>~/masks\nexec /usr/bin/gdb \"$@\"\n");
        write("eu-stack", "#!/bin/sh\necho broken\n");
        Running job = start(
                        build(Mpi.OPEN_MPI_4) + "; chmod +x gdb eu-stack; PATH=$PWD:$PATH exec mpiexec -n 4 ./app late")
                .awaitReady(4);

        assertThat(ask("stacks --all", job)).contains("main").doesNotContain("no stack");

        assertThat(Files.readAllLines(folder.resolve("masks"))).hasSize(4).containsOnly("SigBlk:\t0000000000000000");
        job.signal("TERM").finish();
    }

    @Test
    void aTraceShowsValuesOnlyWhenAsked() throws Exception {
        String job = " bash -c 'init; pmi put kvsname=$PMI_JOBID key=k"
                + " value=hidden; pmi get kvsname=$PMI_JOBID key=k; pmi finalize'";

        assertThat(run(FAKED + "--trace-pmi" + job).stderr())
                .containsSubsequence(
                        "[3] > init",
                        "[3] > put k (6 bytes)",
                        "[3] < done",
                        "[3] > get k",
                        "[3] < value (6 bytes)",
                        "[3] > finalize")
                .doesNotContain("hidden");
        assertThat(run("mpiexec --trace-pmi-values" + job).stderr()).contains("[0] < value = hidden");
    }

    @Test
    @Tag("native")
    void theDoctorPassesAGoodSetUpAndSaysWhatToDoAboutABadOne() throws Exception {
        build(Mpi.OPEN_MPI_4);
        write("closed", "#!/bin/sh\necho Permission denied >&2; exit 255\n");

        assertThat(run("wireup doctor -launcher fork -l head b ./app").ok().stdout())
                .containsSubsequence(
                        "2 hosts are reachable",
                        "PMI-1 works: 4 ranks",
                        "PMI-2 works",
                        "links Open MPI",
                        "libpmix starts");
        Result unreachable = run("chmod +x closed; wireup doctor -iface lo -launcher-exec ./closed a");
        assertThat(unreachable.stdout())
                .containsSubsequence(
                        "FAILED  cannot start the daemon on a: Permission denied", "to do: make 'ssh a true' work");
        assertThat(unreachable.status()).isOne();
        assertThat(run("wireup doctor --pmi pmi ./app").stdout()).contains("FAILED  ./app links Open MPI");
        assertThat(run("WIREUP_PMIX_LIBRARY=/absent wireup doctor ./app").stdout())
                .containsSubsequence("PMI-2 works", "FAILED", "install libpmix2");
    }
}
