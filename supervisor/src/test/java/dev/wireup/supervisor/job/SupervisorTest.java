package dev.wireup.supervisor.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.status.Diagnoses;
import dev.wireup.tree.RangeSet;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupervisorTest {
    private static final String START = "0 start t0 {0=0-1}";

    @TempDir
    Path folder;

    private static ScriptedJob job(String... variables) throws UsageException {
        var map = new HashMap<String, String>();
        Stream.of(variables).map(each -> each.split("=", 2)).forEach(pair -> map.put(pair[0], pair[1]));
        return new ScriptedJob(map, Duration.ZERO);
    }

    @Test
    void aGoodJobSaysNothing() throws Exception {
        ScriptedJob job = job();
        job.at(5, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.log).containsExactly(START, "5 close t0");
    }

    @Test
    void theFirstCauseWinsAndTheRanksHaveTheirGrace() throws Exception {
        ScriptedJob job = job("WIREUP_GRACE=3");
        job.lastLines = List.of("app: error while loading shared libraries: libm.so");
        job.at(1, () -> job.fail(0, "exit", 127)).at(2, () -> job.fail(0, "signal", 143));

        assertThat(job.run()).isEqualTo(127);
        assertThat(job.log).hasSize(4).startsWith(START).endsWith("1 TERM", "4 close t0");
        assertThat(job.log.get(1)).startsWith("1 say rank 1 on a: exit; hint: a shared library is missing");
    }

    @Test
    void theStacksComeBeforeAFenceTimeoutEndsTheRanks() throws Exception {
        ScriptedJob job = job("WIREUP_STACKS_ON_TIMEOUT=yes");
        job.at(1, () -> job.fail(0, "fence_timeout", 1)).at(2, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isOne();
        assertThat(job.log)
                .containsExactly(
                        START,
                        "1 say the ranks at the timeout:\nno rank runs yet, or any more",
                        "1 say the stacks at the timeout:\nmain",
                        "1 say rank 1 on a: fence_timeout",
                        "1 TERM",
                        "2 close t0");
    }

    @Test
    void aStallIsToldAfterSilenceAndAgainOnlyIfItHasChanged() throws Exception {
        ScriptedJob job = job("WIREUP_STALL_WARNING=4");
        job.why = Diagnoses.of(Diagnoses.in("MPI_Recv"));
        job.at(3, () -> job.written = 10)
                .at(21, () -> job.why = Diagnoses.of(Diagnoses.in("MPI_Send")))
                .at(40, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.log)
                .containsExactly(
                        START,
                        "7 say the job has written nothing for 4 s:\n"
                                + "rank 0 on a waits in MPI_Recv, called from f (x.c:1)",
                        "23 say the job has written nothing for 4 s:\n"
                                + "rank 0 on a waits in MPI_Send, called from f (x.c:1)",
                        "40 close t0");
    }

    @Test
    void aJobThatWritesWhileItIsLookedAtHasNotStalled() throws Exception {
        ScriptedJob job = job("WIREUP_STALL_WARNING=4");
        job.why = Diagnoses.of(Diagnoses.in("MPI_Recv"));
        job.writtenInALook = 1;
        job.at(20, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.written).isPositive();
        assertThat(job.log).containsExactly(START, "20 close t0");
    }

    @Test
    void withoutPidfdsTheShellsWordsTellHowAWrappedProgramDied() throws Exception {
        ScriptedJob job = job();
        job.lastLines = List.of("./run: line 3:  4242 Segmentation fault      (core dumped) ./app");
        job.at(1, () -> job.fail(0, "no_finalize", 1)).at(2, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isOne();
        assertThat(job.log.get(1)).endsWith("seems to have died, as its stderr says \"Segmentation fault\"");
    }

    @Test
    void aTimeoutNamesWhatStillRunsAndDoesNotCountASuspension() throws Exception {
        var job = new ScriptedJob(Map.of(), Duration.ofSeconds(10));
        job.running = Optional.of(new RankStateCollector.Running(0, RangeSet.below(2), "a"));
        job.at(4, () -> job.mailbox.setClockStopped(true)).at(104, () -> job.mailbox.setClockStopped(false));

        assertThat(job.run()).isEqualTo(124);
        assertThat(job.log)
                .containsExactly(
                        START,
                        "110 say the job timed out after 10 s; rank 0 on a and 1 more were still running",
                        "110 TERM",
                        "120 close t0");
    }

    @Test
    void aKilledJobDoesNotWaitForAReaderThatStaysAway() throws Exception {
        ScriptedJob job = job();
        job.readerStaysAway = true;
        job.at(1, () -> job.kill.run()).at(2, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isEqualTo(143);
        assertThat(job.log).contains("1 say the job on head was ended by wireup kill", "1 TERM");
    }

    @Test
    void aFailedJobWaitsForItsReaderHoweverLong() throws Exception {
        ScriptedJob job = job();
        job.readerStaysAway = true;
        job.at(1, () -> job.fail(0, "exit", 3));

        assertThatThrownBy(job::run).hasMessageContaining("a wait with no end");
    }

    @Test
    void aJobThatIsEndedBeforeItStartsStartsNothing() throws Exception {
        ScriptedJob job = job();
        job.supervisor.end("the pool");

        assertThat(job.run()).isEqualTo(143);
        assertThat(job.log).noneMatch(line -> line.contains("start"));
    }

    @Test
    void aFirstStepThatIsRefusedFailsTheJob() throws Exception {
        ScriptedJob job = job("WIREUP_GRACE=0");
        job.at(1, () -> job.refusers.get(0).accept("no descriptors"));

        assertThat(job.run()).isOne();
        assertThat(job.log).contains("1 say no descriptors");
    }

    @Test
    void aChildOutlivesItsParentAndItsSlotsAreUsedAgain() throws Exception {
        ScriptedJob job = job();
        job.at(1, () -> job.spawn(0, Map.of()))
                .at(2, () -> job.reach(1, StepStage.LAUNCHED))
                .at(3, () -> job.reach(1, StepStage.ENDED))
                .at(4, () -> job.spawn(0, Map.of()))
                .at(5, () -> job.reach(0, StepStage.ENDED))
                .at(6, () -> job.reach(2, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.log)
                .containsExactly(
                        START,
                        "1 start t1 {1=0-1}",
                        "2 accept t1",
                        "3 clear 1",
                        "3 close t1",
                        "4 start t2 {1=0-1}",
                        "6 clear 2",
                        "6 close t2",
                        "6 close t0");
    }

    @Test
    void aRefusedSpawnIsClearedBeforeItsParentHearsAndFailsNoJob() throws Exception {
        ScriptedJob job = job();
        job.at(1, () -> job.spawn(0, Map.of()))
                .at(2, () -> {
                    job.refusers.get(1).accept("it is missing");
                    job.refusers.get(1).accept("it is missing here too");
                    job.fail(1, "exit", 127);
                    job.reach(1, StepStage.LAUNCHED);
                })
                .at(3, () -> job.spawn(0, Map.of("hostfile", "/absent")))
                .at(4, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.log)
                .containsExactly(
                        START,
                        "1 start t1 {1=0-1}",
                        "2 clear 1",
                        "2 close t1",
                        "2 say rank 0 cannot spawn child: it is missing",
                        "2 refuse: it is missing",
                        "3 say rank 0 cannot spawn child: cannot read '/absent': no such file",
                        "3 refuse: cannot read '/absent': no such file",
                        "4 close t0");
    }

    @Test
    void aSpawnThatComesAfterTheLastStepStartsNothing() throws Exception {
        ScriptedJob job = job();
        job.at(1, () -> {
            job.spawn(0, Map.of());
            job.reach(0, StepStage.ENDED);
        });

        assertThat(job.run()).isZero();
        assertThat(job.log).contains("1 refuse: the job is ending").noneMatch(line -> line.contains("t1"));
    }

    @Test
    void aChildsFailureNamesItsStep() throws Exception {
        ScriptedJob job = job();
        job.at(1, () -> job.spawn(0, Map.of())).at(2, () -> job.fail(1, "abort", 7));

        assertThat(job.run()).isEqualTo(7);
        assertThat(job.log).contains("2 say in step 1 (child), rank 1 on a: abort");
        assertThat(job.supervisor.termination().cause().step()).isOne();
    }

    @Test
    void whereSomethingElseStartsTheTasksASpawnIsRefused() throws Exception {
        ScriptedJob job = job();
        job.canSpawn = false;
        job.at(1, () -> job.spawn(0, Map.of())).at(2, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isZero();
        assertThat(job.log).contains("1 say rank 0 cannot spawn under srun; start the job with mpiexec");
    }

    @Test
    void aReportThatCannotBeWrittenIsNoSuccess() throws Exception {
        ScriptedJob job = job("WIREUP_REPORT=" + folder + "/gone/report");
        job.at(1, () -> job.reach(0, StepStage.ENDED));

        assertThat(job.run()).isOne();
        assertThat(job.log).anyMatch(line -> line.startsWith("1 say cannot write report"));
    }

    @Test
    void aJobWhoseLauncherHasGoneIsNotReportedAsASuccess() throws Exception {
        ScriptedJob job = job("WIREUP_REPORT=" + folder + "/report");
        job.at(1, job.supervisor.termination()::orphan);

        assertThat(job.run()).isEqualTo(137);
        assertThat(job.log).containsExactly(START, "1 close t0");
        assertThat(folder.resolve("report")).content().contains("\"exit_status\":137");
    }

    /** A stored format may gain fields. Any other change needs a new version, and a new file beside the old. */
    @ParameterizedTest
    @CsvSource({"WIREUP_REPORT, report.json", "WIREUP_TIMELINE, timeline.json", "WIREUP_TIMELINE, timeline.html"})
    void theFilesHaveTheBytesOfTheirVersion(String variable, String name) throws Exception {
        ScriptedJob job = job(variable + "=" + folder.resolve(name));
        job.lastLines = List.of("Too many open files <\"é\">");
        job.records = List.of(recordOf(0, 0, 15, 4), recordOf(1, 3, 0, 9));
        job.at(1, () -> job.fail(0, "exit", 3)).run();

        String written = Files.readString(folder.resolve(name));
        Matcher version = Pattern.compile("(\"version\":|wireup-timeline\" content=\")(\\d+)")
                .matcher(written);
        assertThat(version.find()).isTrue();
        Files.writeString(Path.of("target", name), written);
        assertThat(written)
                .isEqualTo(
                        Files.readString(Path.of("src/test/golden", name.replace(".", "-" + version.group(2) + "."))));
    }

    private static RankRecord recordOf(int rank, int exitCode, int signal, long init) {
        var events = new ArrayList<RankRecord.Event>();
        long[] millis = {1, 2, init, init, 10, 12, 20, 20};
        for (String name : List.of("launch", "init", "fence", "exit")) {
            int at = 2 * events.size();
            events.add(new RankRecord.Event(name, millis[at] * 1_000_000, millis[at + 1] * 1_000_000));
        }
        return new RankRecord(0, rank, "a", exitCode, signal, 1500, 2048, events, signal != 0);
    }
}
