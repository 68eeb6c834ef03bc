package dev.wireup.harness.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.wireup.harness.product.Mpi;
import dev.wireup.harness.product.Result;
import java.io.File;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What docs/running/launching.md promises of every way to launch. Each way is a subclass, and overrides no case:
 * a case may differ only by a row of that page's table. After each, no process and no file may be left.
 */
abstract class Contract extends ContractFixture {
    private static final String RANK_2_IS_LATE = "init; meet; [ $PMI_RANK != 2 ] || exec sleep 100; pmi barrier_in";

    private Result runApp(Mpi mpi, String arguments) throws Exception {
        String settings = build(mpi);
        String command = folder + "/app " + arguments;
        return launch(settings, command).finish();
    }

    /** Rank 2 does this, and the others wait for it in a fence. */
    private Result runCulprit(String settings, String deed) throws Exception {
        return launchScript(
                        settings,
                        "if [ $PMI_RANK = 2 ]; then meet; " + deed + "; else init; meet; pmi barrier_in;"
                                + " exec sleep 100; fi")
                .finish();
    }

    private void awaitRanks() {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> IntStream.range(0, 4).allMatch(rank -> Files.exists(folder.resolve("ready." + rank))));
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_5"})
    void theRanksAreOneWorld(Mpi mpi) throws Exception {
        runApp(mpi, "world").printed(worldOf(2, 2));
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_5"})
    void anAbortGivesItsCode(Mpi mpi) throws Exception {
        assertFailed(runApp(mpi, "abort 7"), 7, rank(1) + " aborted with code 7.*");
    }

    /** The tests' nodes are on one machine, so no other case encrypts. */
    @Test
    void aFenceCrossesEncryptedLinks() throws Exception {
        launchScript("WIREUP_ENCRYPT=always", "init; pmi barrier_in; echo ${REPLY%% *}; pmi finalize")
                .finish()
                .printed("cmd=barrier_out", "cmd=barrier_out", "cmd=barrier_out", "cmd=barrier_out");
    }

    @Test
    void aRankThatFailsGivesItsStatus() throws Exception {
        assertFailed(runCulprit("", "exit 5"), 5, rank(2) + " exited with status 5");
    }

    @Test
    void aRankThatIsMissingFromAFenceIsNamed() throws Exception {
        assertFailed(runCulprit("", "exit 0"), 1, rank(2) + " exited while other ranks were waiting for it in a fence");
    }

    @Test
    void aRankThatIsKilledGivesItsSignal() throws Exception {
        String how = isExcepted("Signal or status") ? " exited with status 138 or was" : " was";

        assertFailed(runCulprit("", "kill -USR1 $$"), 138, rank(2) + how + " killed by signal 10 \\(SIGUSR1\\)");
    }

    @Test
    void aMissingSharedLibraryGetsAHint() throws Exception {
        run("echo 'int f(void) { return 0; }' | cc -shared -x c - -o libgone.so && echo 'int f(void); int main(void)"
                        + " { return f(); }' | cc -x c - -x none -L. -lgone -o needy && rm libgone.so")
                .ok();
        String hint = "; hint: a shared library is missing .*";

        assertFailed(runCulprit("", "exec ./needy"), 127, rank(2) + " exited with status 127" + hint);
    }

    @Test
    void openMpiFailsAndIsToldWhyWhenPmixIsWithheld() throws Exception {
        Result result = launchScript(build(Mpi.OPEN_MPI_5), "./app world").finish();

        assertFailed(result, 1, "rank \\d on \\S+ needs PMIx, and (?=.*WIREUP_PMI).*withholds that.*");
        assertThat(result.stdout()).isEmpty();
    }

    @Test
    void mpichFailsAndIsToldWhyWhenPmiIsWithheld() throws Exception {
        Result result = launch(build(Mpi.MPICH_5) + "WIREUP_PMI=pmix", script("./app world"))
                .finish();

        if (isExcepted("PMI beside PMIx")) {
            result.printed(worldOf(2, 2));
        } else {
            assertFailed(result, 1, "rank \\d on \\S+ speaks PMI, and .*withholds that.*");
        }
    }

    @Test
    void aLibraryThatLoadsALibpmiIsGivenOurs() throws Exception {
        String settings = build(Mpi.OPEN_MPI_4) + "WIREUP_PMI=libpmi WIREUP_PMIX_LIBRARY=/absent";

        Result result = launchUnfitForAPool(settings, script("touch ran; exec ./app world"))
                .finish();

        if (isExcepted("No libpmi")) {
            assertRefused(result, "libpmi");
        } else {
            result.printed(worldOf(2, 2));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"WIREUP_PMI", "WIREUP_GRACE", "WIREUP_FENCE_TIMEOUT", "WIREUP_ENCRYPT"})
    void aBadValueIsRefused(String variable) throws Exception {
        Result result =
                launchUnfitForAPool(variable + "=soon", script("touch ran")).finish();

        assertRefused(result, variable + " needs .*'soon'");
    }

    /** Rank 3 would go on for less than the default grace, and for more than the one that is set. */
    @Test
    void ranksGetTermAndTheirGraceAndThenKill() throws Exception {
        Result result = launchScript("WIREUP_GRACE=3", """
                save() {
                    trap '' TERM; sleep 1; touch saved.$PMI_RANK
                    [ $PMI_RANK = 3 ] || exit 0; sleep 7; touch outlived
                }
                [ $PMI_RANK != 2 ] || { meet; exit 3; }
                sleep 100 & trap save TERM; : >ready.$PMI_RANK; wait
                """).finish();

        assertFailed(result, 3, rank(2) + " exited with status 3");
        assertThat(folder.toFile().list())
                .as(result.stderr())
                .contains("saved.0", "saved.1", "saved.3")
                .doesNotContain("outlived");
    }

    @Test
    void aLongFenceIsWarnedOfAndTheJobGoesOn() throws Exception {
        Launch job = launchScript("WIREUP_FENCE_WARNING=1", """
                init; meet; until [ $PMI_RANK != 2 -o -e go ]; do sleep 0.1; done
                pmi barrier_in; pmi finalize; echo passed
                """);
        awaitRanks();

        // Sooner than the default would warn.
        await().atMost(Duration.ofSeconds(20))
                .untilAsserted(() -> assertThat(job.log())
                        .containsPattern("waiting in a fence for " + rank(2) + " \\(\\d+ s so far\\)"));
        write("go", "");

        Result result = job.finish();
        assertThat(result.lines()).containsExactly("passed", "passed", "passed", "passed");
        assertThat(result.status()).isZero();
    }

    @Test
    void aFenceThatTimesOutEndsTheJobWithTheAwaitedRanksStack() throws Exception {
        Launch job = launchScript("WIREUP_FENCE_TIMEOUT=2 WIREUP_STACKS_ON_TIMEOUT=1", RANK_2_IS_LATE);

        assertFailed(job.finish(), 124, "timed out after 2 s in a fence, waiting for " + rank(2));
        assertThat(job.log()).containsPattern(rank(2) + ":\n(.*\n){0,3}.*nanosleep");
    }

    @Test
    void aStuckJobIsListedShownAndKilled() throws Exception {
        Launch job = launchScript(
                "WIREUP_REPORT=" + folder + "/report",
                "[ $PMI_RANK != 0 ] || trap ': >warned; exit' TERM\n" + RANK_2_IS_LATE);
        awaitRanks();
        long id = job.id();

        assertThat(run("wireup status").ok().stdout()).contains("job " + id + ": 4 ranks, ");
        await().pollInSameThread()
                .untilAsserted(() -> assertThat(run("wireup status " + id).ok().stdout())
                        .containsPattern("waiting in a fence for " + rank(2))
                        .containsPattern(rank(0) + ", pid \\d+: in a fence for \\d+ s\n")
                        .containsPattern(rank(2) + ", pid \\d+: initialised\n"));
        assertThat(run("wireup status --json " + id).ok().stdout()).contains("\"waiting_for\":[2]");
        assertThat(run("wireup stacks " + id).ok().stdout())
                .containsPattern("^" + rank(2) + ":\n")
                .contains("nanosleep")
                .doesNotContain("rank 0");
        run("wireup kill " + id).printed();

        int status = isExcepted("Status of kill") ? 137 : 143;
        assertFailed(job.finish(), status, ".*ended by wireup kill");
        assertThat(json("report").get("exit_status").getAsInt()).isEqualTo(status);
        assertThat(folder.resolve("warned")).as("rank 0 got TERM").exists();
        assertThat(new File("/tmp").list()).noneMatch(name -> name.startsWith("wireup-job-" + id + "-"));
    }

    @Test
    void aStalledJobSaysWhyByItselfAndWhenAsked() throws Exception {
        Launch job = launchScript("WIREUP_STALL_WARNING=1 WIREUP_REPORT=" + folder + "/report", RANK_2_IS_LATE);
        String why = rank(2) + " is outside MPI, asleep in .*\nranks 0-1,3 wait in a fence";

        await().untilAsserted(() -> assertThat(job.log()).containsPattern("written nothing for 1 s:\n" + why));
        assertThat(run("wireup why " + job.id()).ok().stdout()).containsPattern("^" + why);
        run("wireup kill " + job.id()).printed();

        job.finish();
        assertThat(json("report").get("why").toString()).contains("\"ranks\":[2]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"init", "exec"})
    void ranksAreHeldUntilTheyAreReleased(String where) throws Exception {
        Launch job = launchScript("WIREUP_STOP=" + where, "init; touch ran; pmi barrier_in; pmi finalize");
        if (where.equals("exec") && isExcepted("No stop on exec")) {
            assertRefused(job.finish(), "WIREUP_STOP");
            return;
        }

        await().untilAsserted(() -> assertThat(job.log()).contains("every rank is held"));
        assertThat(job.log()).containsPattern(rank(2) + " is held, as pid \\d+");
        assertThat(folder.resolve("ran")).doesNotExist();
        run("wireup continue " + job.id()).printed();

        assertThat(job.finish().status()).isZero();
        assertThat(folder.resolve("ran")).exists();
    }

    @Test
    void theOthersKeepGoingIfThatIsWished() throws Exception {
        Result result = launchScript(
                        "WIREUP_KEEP_GOING=1",
                        "touch ran; init; [ $PMI_RANK != 2 ] || exit 5; "
                                + "pmi barrier_in; echo ${REPLY##* }; pmi finalize")
                .finish();

        if (isExcepted("No going on")) {
            assertRefused(result, "cannot go on without a rank");
        } else {
            assertFailed(result, 5, rank(2) + " exited with status 5; the job goes on");
            assertThat(result.lines()).hasSize(3).containsOnly("msg=a_member_has_failed");
        }
    }

    @Test
    void aJobIsRestartedIfThatIsWished() throws Exception {
        Result result = launchScript(
                        "WIREUP_MAX_RESTARTS=1",
                        "touch ran; init; [ $PMI_RANK$WIREUP_RESTART_COUNT != 20 ] || exit 5; "
                                + "pmi barrier_in; echo $WIREUP_RESTART_COUNT; pmi finalize")
                .finish();

        if (isExcepted("No restart")) {
            assertRefused(result, "restart");
        } else {
            assertFailed(result, 0, rank(2) + " exited with status 5; restart 1 of 1");
            assertThat(result.lines()).containsExactly("1", "1", "1", "1");
        }
    }

    @Test
    void aFailureIsReported() throws Exception {
        runCulprit("WIREUP_REPORT=" + folder + "/report", "echo no such mesh >&2; exit 5");
        JsonObject report = json("report");

        assertThat(report.get("exit_status").getAsInt()).isEqualTo(5);
        assertThat(report.get("cause").toString())
                .containsPattern("\"kind\":\"exit\",\"step\":0,\"rank\":2,\"host\":\"" + hostOf(2)
                        + "\",\"signal\":null,\"exit_code\":5,");
        assertThat(report.getAsJsonArray("stderr_tail"))
                .map(JsonElement::getAsString)
                .containsExactly("no such mesh");
        assertThat(objects(report, "ranks"))
                .map(rank -> rank.get("outcome").getAsString())
                .containsExactly("killed_by_launcher", "killed_by_launcher", "failed", "killed_by_launcher");
    }

    @Test
    void aSuccessHasAReportAndATimeline() throws Exception {
        String files = "WIREUP_REPORT=" + folder + "/report WIREUP_TIMELINE=" + folder + "/timeline";
        launchScript(files, "init; pmi barrier_in; pmi barrier_in; pmi finalize")
                .finish()
                .printed();
        JsonObject report = json("report");
        boolean unmeasured = isExcepted("No usage");

        assertThat(report.toString()).contains("\"exit_status\":0,\"cause\":null");
        assertThat(report.getAsJsonObject("phases_ms").keySet())
                .containsExactly("set_up", "launch", "init", "first_fence", "run");
        assertThat(objects(report, "ranks")).hasSize(4).allSatisfy(rank -> {
            assertThat(rank.get("outcome").getAsString()).isEqualTo("succeeded");
            assertThat(rank.get("cpu_seconds").isJsonNull()).isEqualTo(unmeasured);
            assertThat(rank.get("peak_memory_bytes").isJsonNull()).isEqualTo(unmeasured);
        });
        List<JsonObject> events = objects(json("timeline"), "traceEvents");
        IntStream.range(0, 4)
                .forEach(rank -> assertThat(events)
                        .filteredOn(event -> event.get("tid").getAsInt() == rank)
                        .map(event -> event.get("name").getAsString())
                        .containsExactly("thread_name", "launch", "init", "fence", "fence", "finalize", "exit"));
    }

    @Test
    void aTraceShowsRequestsAndRepliesWithoutTheirValues() throws Exception {
        Launch job = launchScript("WIREUP_TRACE_PMI=1", """
                init; pmi put kvsname=$PMI_JOBID key=k$PMI_RANK value=hidden
                pmi get kvsname=$PMI_JOBID key=k$PMI_RANK; pmi finalize
                """);

        assertThat(job.finish().status()).isZero();
        for (int rank = 0; rank < 4; rank++) {
            assertThat(job.log())
                    .containsSubsequence(
                            "[#] > init|[#] > put k# (6 bytes)|[#] < done|[#] < value (6 bytes)|[#] > finalize"
                                    .replace("#", "" + rank)
                                    .split("\\|"));
        }
        assertThat(job.log()).doesNotContain("hidden");
    }

    @Test
    void aScriptRunsOneMpiProgramAfterAnother() throws Exception {
        launchScript(build(Mpi.MPICH_5), "./app world >/dev/null && ./app world")
                .finish()
                .printed(worldOf(2, 2));
    }

    @Test
    void ranksSpawnChildren() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();

        Result result = runApp(Mpi.MPICH_5, "spawn 2 -- self quiet");

        assertThat(result.lines())
                .as(result.stderr())
                .containsExactly(isExcepted("No spawn") ? "refused" : "children 3");
        assertThat(result.status()).isZero();
    }

    /** The others are inside MPI_Init, with shared memory made, and each has a child that is deaf to TERM. */
    @Test
    void aJobThatFailsAsItStartsLeavesNoProcessAndNoSharedMemory() throws Exception {
        Result result = launchScript(build(Mpi.MPICH_5) + "WIREUP_GRACE=1", """
                (trap '' TERM; exec sleep 100) </dev/null >/dev/null 2>&1 &
                echo $! >child.$PMI_RANK; echo $$ >pid.$PMI_RANK; meet
                [ $PMI_RANK = 2 ] || exec ./app world
                until grep -qs ' /dev/shm/mpich_' $(sed 's,.*,/proc/&/maps,' pid.?); do sleep 0.1; done
                exit 3
                """).finish();

        assertFailed(result, 3, rank(2) + " exited with status 3");
        if (isExcepted("Orphans")) {
            List<ProcessHandle> children = run("cat child.?").ok().lines().stream()
                    .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                    .filter(child -> child.info().command().orElse("").endsWith("/sleep"))
                    .toList();
            children.forEach(ProcessHandle::destroyForcibly);
            assertThat(children).isNotEmpty();
        }
    }
}
