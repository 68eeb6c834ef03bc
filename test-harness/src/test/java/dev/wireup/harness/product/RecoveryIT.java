package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs that outlive a rank or a node. */
class RecoveryIT extends MpiFixture {
    private static final String FAKED = "mpiexec --grace 0.2 -launcher fork -hosts a:2,b:2 ";
    private static final String SHOW = "echo $WIREUP_RESTART_COUNT:$PMI_RANK/$PMI_SIZE";
    /** A rank's parent is its daemon. */
    private static final String FIRST_ATTEMPT_LOSES_B = " sh -c '[ $WIREUP_RESTART_COUNT = 0 ] || exec " + SHOW
            + "; touch $PMI_JOBID.$PMI_RANK; [ $PMI_RANK != 3 ] ||"
            + " { until [ -e $PMI_JOBID.0 ]; do sleep 0.05; done; kill -%s $PPID; }; exec sleep 100'";

    private String buildExample(int number, String name, Mpi mpi) throws Exception {
        write(name + ".c", ManualPages.blocks("docs/running/recovery.md", "c").get(number));
        run(CC + name + ".c -o " + name + " " + mpi.flags()).ok();
        return "export " + mpi.settings() + "; ";
    }

    private static void assertSucceeded(Result result, String... lines) {
        assertThat(result.lines()).as(result.stderr()).containsExactlyInAnyOrder(lines);
        assertThat(result.status()).as(result.stderr()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void theManualsSolverFinishesThoughANodeIsKilledUnderIt(Mpi mpi) throws Exception {
        Result result = run(buildExample(0, "solver", mpi)
                + ManualPages.blocks("docs/running/recovery.md", "sh").get(0));

        assertSucceeded(result, "the sum is 5050");
        assertThat(result.stderr()).containsSubsequence("; restart 1 of 3", "restarts with c in place of b");
    }

    @Test
    void theManualsUlfmProgramShrinksOnOneNodeAndWhenAnInnerNodeIsLost() throws Exception {
        String mpiexec =
                buildExample(1, "shrink", Mpi.OPEN_MPI_5) + "mpiexec --with-ft ulfm --mca coll ^han --report report ";

        Result result = run(mpiexec + "-n 4 ./shrink");
        assertSucceeded(result, "3 ranks are left");
        assertThat(result.stderr()).containsPattern("wireup: rank 2 on .* was killed by signal 9 .*; the job goes on");
        assertThat(folder.resolve("report")).content().contains("\"cause\":null", "\"losses\":[{");

        run("sed -i 's/raise(SIGKILL)/kill(getppid(), SIGKILL), pause()/; 1i #include <unistd.h>' shrink.c; " + CC
                        + "shrink.c -o shrink " + Mpi.OPEN_MPI_5.flags())
                .ok();
        result = run(mpiexec + "-launcher fork --tree kary:1 -hosts a:2,b:1,c:1 ./shrink");
        assertSucceeded(result, "3 ranks are left");
        assertThat(result.stderr()).contains("wireup: lost b with rank 2");
    }

    @Test
    void nothingOfAFailedAttemptReachesTheNextAndFilesAreContinued() throws Exception {
        write("rank", """
                init
                echo attempt $WIREUP_RESTART_COUNT
                pmi get kvsname=$PMI_JOBID key=old; [[ $REPLY != *rc=0* ]] || echo a value is left
                pmi lookup_name service=old; [[ $REPLY != *rc=0* ]] || echo a name is left
                [ ! -e stray ] || ! kill -0 $(<stray) 2>/dev/null || echo a process is left
                pmi barrier_in
                if [ $PMI_RANK = 3 -a $WIREUP_RESTART_COUNT != 2 ]; then
                    pmi put kvsname=$PMI_JOBID key=old value=1
                    pmi publish_name service=old port=1
                    trap '' TERM; setsid sleep 100 & echo $! >stray
                    exit 5
                fi
                pmi barrier_in; pmi finalize
                """);
        for (String mpiexec : List.of("mpiexec --grace 0.2 -n 4 ", FAKED)) {
            Result result = run(mpiexec + "--pmi pmi --max-restarts 2 -outfile out.%r --report report"
                    + " --timeline line bash rank; cat out.3");

            assertSucceeded(result, "attempt 0", "attempt 1", "attempt 2");
            assertThat(result.stderr().lines())
                    .hasSize(2)
                    .allMatch(line -> line.matches("wireup: rank 3 .* status 5; restart . of 2"));
            JsonObject report = JsonParser.parseString(Files.readString(folder.resolve("report")))
                    .getAsJsonObject();
            assertThat(report.getAsJsonArray("ranks"))
                    .hasSize(4)
                    .allMatch(rank -> rank.toString().matches(".\"step\":0,.*\"succeeded\".*"));
            assertThat(report.getAsJsonArray("earlier_attempts"))
                    .hasSize(2)
                    .allMatch(each -> each.toString().contains("\"exit_code\":5"));
            assertThat(folder.resolve("line"))
                    .content()
                    .contains("attempt 0, rank 3", "attempt 2, rank 3", "exited with status 5");
        }
    }

    @Test
    void restartsRunOutAndSomeEndsAreNeverRetried() throws Exception {
        Result result = run("mpiexec --max-restarts 1 sh -c '" + SHOW + "; exit 3'");
        assertThat(result.lines()).containsExactly("0:0/1", "1:0/1");
        assertThat(result.status()).isEqualTo(3);

        run("mpiexec --max-restarts 0 printenv WIREUP_RESTART_COUNT").printed("0");
        run(FAKED + "--max-restarts 1 ./absent").failed(127, "rank ");
        run("mpiexec --max-restarts 1 --timeout 0.5 sleep 100").failed(124, "the job timed out");
        run("mpiexec --max-restarts 1 --keep-going true").failed(2, "--keep-going lets ranks run on");
        run("mpiexec --min-ranks 1 true").failed(2, "--min-ranks is for a restart");
    }

    @Test
    void aLostNodeDoesNotHoldUpTheStdinOfTheOthers() throws Exception {
        write("rank", "[ $PMI_RANK = 1 ] || exec wc -c; head -c 1000000 >/dev/null; kill -KILL $PPID");
        Result result =
                run("head -c 70000000 /dev/zero | mpiexec --keep-going --stdin all -launcher fork -hosts a,b sh rank");
        assertThat(result.lines()).as(result.stderr()).containsExactly("70000000");
    }

    @Test
    void aFrozenNodeIsLeftOutIfTheJobMayShrinkAndElseEndsIt() throws Exception {
        assertSucceeded(
                run(FAKED + "--max-restarts 1 --min-ranks 2 --node-timeout 3"
                        + FIRST_ATTEMPT_LOSES_B.formatted("STOP")),
                "1:0/2",
                "1:1/2");

        Result result = run(FAKED + "--max-restarts 1 --report report" + FIRST_ATTEMPT_LOSES_B.formatted("KILL"));
        assertThat(result.stderr())
                .endsWith("wireup: the job cannot restart without b; see --spare-hosts and --min-ranks\n");
        assertThat(folder.resolve("report"))
                .content()
                .contains("\"losses\"", "killed_by_launcher")
                .doesNotContain("earlier_attempts");
        assertThat(result.status()).isOne();
    }

    @Test
    void aHostThatWasAskedAndGotNoRankOutlivesItsParentAndItsSpawnsContinueTheirFiles() throws Exception {
        write("login", "#!/bin/sh\nshift; exec sh -c \"$*\"\n");
        write("out.0.b", "of an earlier job\n");
        write("rank", """
                init
                printf 'mcmd=spawn\\nnprocs=1\\nexecname=printenv\\nargcnt=1\\narg1=WIREUP_RESTART_COUNT\\n' >&$PMI_FD
                echo endcmd >&$PMI_FD; read -u $PMI_FD; pmi finalize
                [ $WIREUP_RESTART_COUNT = 0 ] || exit 0
                until [ -s all/2/rank.0/stdout ]; do sleep 0.05; done
                kill -KILL $PPID; exec sleep 100
                """);

        Result result = run("chmod +x login; mpiexec -launcher-exec ./login -iface lo --tree kary:1 -hosts a,b -n 1"
                + " --map-by ppr:1:core --grace 0.2 --max-restarts 1 --min-ranks 1"
                + " --output-filename all -outfile out.%g.%h bash rank");

        assertSucceeded(result);
        assertThat(folder.resolve("all/2/rank.0/stdout")).hasContent("0\n1");
        assertThat(folder.resolve("out.0.b")).isEmptyFile();
        assertThat(result.stderr()).contains("restarts with b in place of a");
    }

    @Test
    void aDaemonThatComesBackUnderItsNameRejoins() throws Exception {
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String meeting = " 127.0.0.1:" + port + " --secret-file secret ";
        String daemon = "wireup daemon --join" + meeting + "--name ";

        assertSucceeded(
                run("(umask 77; echo 0123456789abcdef0123456789abcdef >secret); " + daemon + "a & (" + daemon + "b; "
                        + daemon + "b) & "
                        + "mpiexec --grace 0.2 -launcher manual --listen" + meeting + "-hosts a:2,b:2 --max-restarts 1"
                        + FIRST_ATTEMPT_LOSES_B.formatted("KILL") + " && wait"),
                "1:0/4",
                "1:1/4",
                "1:2/4",
                "1:3/4");
    }

    @Test
    void theOthersKeepGoingAndAFenceThatCannotEndGivesAnError() throws Exception {
        Result result = run(FAKED
                + "--keep-going bash -c 'init; pmi barrier_in; [ $PMI_RANK != 1 ] || exit 7;"
                + " pmi barrier_in; fence=$REPLY;"
                + " pmi get kvsname=$PMI_JOBID key=PMI_dead_processes; echo $fence ${REPLY##* }; pmi finalize'");

        assertThat(result.lines()).hasSize(3).containsOnly("cmd=barrier_out rc=1 msg=a_member_has_failed value=1");
        assertThat(result.stderr()).isEqualTo("wireup: rank 1 on a exited with status 7; the job goes on\n");
        assertThat(result.status()).isEqualTo(7);
    }

    @Test
    void aRankThatMpich4WouldAwaitForEverInMpiInitEndsAJobThatKeepsGoing() throws Exception {
        run(CC + SOURCES + "/mpi-survivors.c -o survivors " + Mpi.MPICH_4.flags())
                .ok();

        Result result = run("mpiexec --keep-going -n 2 sh -c '[ $PMI_RANK = 0 ] || exit 4; exec ./survivors'");

        assertThat(result.stderr()).contains("waiting for it in MPI_Init");
        assertThat(result.status()).isEqualTo(4);

        result = run("mpiexec --keep-going -n 2 sh -c '[ $PMI_RANK = 1 ] || exit 4; exec ./survivors'");
        assertThat(result.stderr()).containsPattern("wireup: rank 1 .* aborted");
        assertThat(result.status()).isEqualTo(4);
    }

    @Test
    void onlyHydrasSpellingSignalsTheOthersAndAnAbortStillEndsTheJob() throws Exception {
        write("rank", """
                trap 'echo USR1' USR1
                init; pmi barrier_in
                [ $PMI_RANK = 0 ] || exit 7
                pmi barrier_in
                until [ -z "$AWAIT" -o -s out ]; do sleep 0.05; done
                pmi abort exitcode=9
                """);
        for (String options : List.of(
                "--enable-recovery", "--mca orte_abort_on_non_zero_status 0", "-x AWAIT=1 -disable-auto-cleanup")) {
            Result result = run("mpiexec -n 2 " + options + " bash rank >out; status=$?; cat out; exit $status");

            assertThat(result.stdout()).isEqualTo(options.contains("cleanup") ? "USR1\n" : "");
            assertThat(result.stderr()).containsSubsequence("the job goes on", "aborted with code 9");
            assertThat(result.status()).isEqualTo(7);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4", "OPEN_MPI_5"})
    void survivorsFinishTheirWorkWithEveryKindOfLibrary(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-survivors.c -o survivors " + mpi.flags()).ok();

        Result result = run(mpi.settings() + " " + FAKED + "--keep-going ./survivors");

        assertThat(result.lines()).as(result.stderr()).contains("0 is done", "2 is done", "3 is done");
        assertThat(result.stdout().contains("1 has failed")).isEqualTo(mpi == Mpi.MPICH_5);
        assertThat(result.status()).as(result.stderr()).isEqualTo(137);
    }
}
