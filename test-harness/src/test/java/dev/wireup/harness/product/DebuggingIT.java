package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a debugger, an admin or a puzzled user can learn of a job. */
class DebuggingIT extends MpiFixture {
    private static final String SHOW_TABLE = " -ex 'p *MPIR_proctable@MPIR_proctable_size' -ex 'p MPIR_debug_state'";
    private static final String AS_NOBODY = "setpriv --reuid nobody --regid nogroup --clear-groups ";

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void aDebuggerLaunchesAJobAndSeesItsRanksHeld(Mpi mpi) throws Exception {
        write("states", "for pid in $(grep -oP 'as pid \\K\\d+' held); do grep State /proc/$pid/status; done");

        Result result = run(
                build(mpi) + "gdb -q -batch -nx -ex 'break main' -ex 'run -launcher fork -hosts a,b ./app world 2>held'"
                        + " -ex 'set MPIR_being_debugged = 1' -ex 'break MPIR_Breakpoint' -ex continue" + SHOW_TABLE
                        + " -ex 'shell until grep -q every held; do sleep 0.1; done; sh states' -ex continue mpiexec");

        assertThat(result.stdout())
                .containsPattern(
                        "\"a\", executable_name = \\S+ \"" + folder + "/app\", pid = \\d+}, .host_name = \\S+ \"b\"")
                .containsSubsequence("T (stopped)", "T (stopped)", "size=2", "size=2", "exited normally")
                .contains("$2 = 1");
    }

    @Test
    @Tag("native")
    void aDebuggerAttachesToARunningJobAndFindsItsRanks() throws Exception {
        Running job = start("exec mpiexec -n 2 sh -c 'echo $$ >pid$PMI_RANK; echo ready; exec sleep 100'")
                .awaitReady(2);
        String pid = Files.readString(folder.resolve("pid1")).strip();

        await().pollInSameThread()
                .untilAsserted(() -> assertThat(run("gdb -q -batch -nx" + SHOW_TABLE + " -p "
                                        + job.process().pid())
                                .stdout())
                        .contains("/sleep\", pid = " + pid + "}}", "$2 = 1"));
        run("wireup continue " + job.process().pid()).failed(1, "this job was not asked to hold its ranks");
        job.signal("TERM").finish();
    }

    @Test
    void theTableOfProcessesIsThatOfTheAttemptThatRuns() throws Exception {
        write("rank", """
                [ $WIREUP_RESTART_COUNT = 1 ] || { [ $PMI_RANK = 0 ] || kill -KILL $PPID; exec sleep 100; }
                echo $$ >pid; echo ready; exec sleep 100
                """);
        Running job = start("exec mpiexec --pmi pmi -launcher fork -hosts a,b --max-restarts 1 --min-ranks 1 bash rank")
                .awaitReady(1);
        String pid = Files.readString(folder.resolve("pid")).strip();
        Path socket = Path.of(run("echo /tmp/wireup-job-" + job.process().pid() + "-*")
                .stdout()
                .strip());

        await().untilAsserted(() ->
                assertThat(RecordedPeer.ask(socket, "process table")).matches(pid + "\0a\0.*/sleep\0"));
        job.signal("TERM").finish();
    }

    @Test
    void aHeldJobEndsWithoutWaitingOutItsGrace() throws Exception {
        Running job = start("exec mpiexec --grace 1000 --stop-on-exec -n 2 sleep 100");
        await().until(() -> job.stderr().contains("every rank is held"));

        assertThat(job.signal("TERM").finish().status()).isEqualTo(143);
    }

    @Test
    void aRankThatIsReleasedDuringALookIsNotLeftStopped() throws Exception {
        // Like the real one, it leaves a process stopped if it has found it so.
        write("eu-stack", """
                #!/bin/sh
                cd "${0%/*}" && mkdir looking || exit
                until [ -e released ]; do sleep 0.1; done
                kill -STOP $5
                """);
        Running job = start("chmod +x eu-stack; cp /bin/false gdb; mkfifo end; PATH=$PWD:$PATH"
                + " exec mpiexec --stop-on-exec sh -c 'echo ready; read word <end'");
        await().until(() -> job.stderr().contains("every rank is held"));
        Running why = start("exec wireup why " + job.process().pid());
        await().until(() -> Files.exists(folder.resolve("looking")));

        run("wireup continue " + job.process().pid()).printed();
        job.awaitReady(1);
        write("released", "");
        why.finish().ok();
        run("echo >end").printed();

        assertThat(job.finish().status()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_4", "OPEN_MPI_4"})
    void aCrashBehindAWrapperIsToldAsOne(Mpi mpi) throws Exception {
        Result result = run(build(mpi) + "mpiexec -n 2 sh -c './app crash; true'");

        assertThat(result.stderr())
                .containsPattern("wireup: rank 1 .*hint: .*(app was killed by signal 11|Segmentation fault)");
    }

    @Test
    @Tag("native")
    void peakMemoryIsTheRanksOwn() throws Exception {
        run("mpiexec --report report true : perl -e '$x = \"x\" x $ARGV[0]' 100000000")
                .ok();

        List<Long> peaks = Pattern.compile("\"peak_memory_bytes\":(\\d+)")
                .matcher(Files.readString(folder.resolve("report")))
                .results()
                .map(peak -> Long.parseLong(peak.group(1)))
                .toList();
        assertThat(peaks.get(0)).as("less than any JVM").isBetween(1L, 20_000_000L);
        assertThat(peaks.get(1)).isGreaterThan(100_000_000L);
    }

    @Test
    void verboseTellsTheStoryOfALaunch() throws Exception {
        assertThat(run("mpiexec -v -launcher fork -hosts a:2,b true").stderr())
                .containsSubsequence(
                        " s: step 0: 3 of true",
                        " s: step 0: ranks 0-1 on a",
                        " s: running " + PRODUCT.toRealPath() + "/bin/wireup stepd",
                        " s: the daemon on b is up",
                        " s: step 0: every rank has ended",
                        "the status is 0");
    }

    @Test
    void theDoctorWithoutAProgramChecksJavaLibpmixAndTheToolsForStacks() throws Exception {
        assertThat(run("PATH=$PATH:" + Needs.conda("py-spy") + "/bin wireup doctor")
                        .ok()
                        .stdout())
                .containsSubsequence("ok      Java ", "ok      libpmix starts", "ok      wireup why can read stacks");
        assertThat(run("for tool in eu-stack gdb py-spy; do cp /bin/false $tool; done;"
                                + " PATH=$PWD:$PATH WIREUP_PMIX_LIBRARY=/absent wireup doctor")
                        .ok()
                        .stdout())
                .containsSubsequence("note ", "install libpmix2", "note    neither eu-stack nor gdb", "py-spy is not");
    }

    @Test
    void rootFindsAnotherUsersJobByItsSlurmId() throws Exception {
        Needs.root();
        String slurmId = "" + (1_000_000_000 + ProcessHandle.current().pid());
        Running job = start("cp -a " + PRODUCT + " product; chmod -R a+rX .; chmod 1777 tmp; SLURM_JOB_ID=" + slurmId
                        + " SLURM_STEP_ID=3 exec " + AS_NOBODY
                        + "product/compat/mpiexec -hosts localhost sh -c 'echo ready; exec sleep 100'")
                .awaitReady(1);

        assertThat(run("wireup status").ok().stdout())
                .containsPattern("job " + job.process().pid() + ": .* \\(user nobody\\)\n");
        assertThat(run("wireup why " + slurmId).ok().stdout()).contains("asleep");
        run("wireup kill " + slurmId + ".30").failed(1, "you have no job");
        run("wireup kill " + slurmId + ".3").printed();
        assertThat(job.finish().status()).isEqualTo(143);
    }

    @Test
    void rootIsNotHarmedByWhatAJobAnswers() throws Exception {
        Needs.root();
        write("job", """
                use IO::Socket::UNIX;
                $SIG{PIPE} = 'IGNORE';
                $path = "/tmp/wireup-job-$$-0";
                $SIG{TERM} = sub { unlink $path; exit };
                $listener = IO::Socket::UNIX->new(Local => $path, Listen => 8);
                syswrite STDOUT, "ready\\n";
                while ($client = $listener->accept) {
                    $question = <$client>;
                    if ($question eq 'stacks') { 1 while print $client 'x' x 65536 }
                    elsif ($question eq 'json') { print $client '[' x 100000 }
                    else { print $client "\\e]0;title\\a\\xc2\\x9b\\njob 1: forged\\n" }
                    close $client;
                }
                """);
        Running job = start("chmod a+rX . job; exec " + AS_NOBODY + "perl job").awaitReady(1);
        long id = job.process().pid();
        try {
            run("wireup why " + id).printed("\\x1b]0;title\\x07\\x9b", "job 1: forged");
            assertThat(run("wireup status").ok().stdout())
                    .contains("\\x9b (user nobody)\n")
                    .doesNotContain("forged");
            run("wireup stacks " + id).failed(1, "job " + id + " does not answer");
            run("wireup status --json " + id).failed(1, "job " + id + " does not answer");
        } finally {
            job.signal("TERM").finish();
        }
    }
}
