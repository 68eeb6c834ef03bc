package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("native")
class SignalsIT extends ProductFixture {
    /** Leaves a child, one in a session of its own, and an orphan in another, all deaf to TERM. */
    private static final String LITTER = " sh -c 'trap \"\" TERM; sleep 100 & setsid sleep 100 & (setsid sleep 100 &);";

    @ParameterizedTest
    @CsvSource({"INT, 130", "TERM, 143", "HUP, 129"})
    void anEndingSignalReachesTheRanksAndSetsTheStatus(String name, int status) throws Exception {
        Result result = start("exec mpiexec -n 2 sh -c 'trap \"sleep 0.3; echo saved; exit 0\" " + name
                        + "; echo ready; sleep 100 & wait'")
                .awaitReady(2)
                .signal(name)
                .finish();

        assertThat(result.failed(status, "the job on HOST was ended by SIG" + name)
                        .lines())
                .containsExactly("saved", "saved");
    }

    @ParameterizedTest
    @ValueSource(strings = {"USR1", "USR2"})
    void aUserSignalReachesTheRanksAndEndsNothing(String name) throws Exception {
        start("exec mpiexec -n 2 bash -c 'trap \"seen=1\" " + name + "; echo ready;"
                        + " until [ $seen ]; do read -t 0.1 -u $PMI_FD; done; echo went on'")
                .awaitReady(2)
                .signal(name)
                .finish()
                .printed("went on", "went on");
    }

    @Test
    void aProgramUnderAWrapperThatDiesStillGetsItsGracePeriod() throws Exception {
        write("app", "trap 'sleep 1.5; echo saved; exit' TERM; echo ready; sleep 100 & wait");

        Result result = start("exec mpiexec sh -c 'sh app; true'")
                .awaitReady(1)
                .signal("TERM")
                .finish();

        assertThat(result.lines()).containsExactly("saved");
    }

    @Test
    void aRankThatWillNotEndIsKilledWhenTheGraceIsOver() throws Exception {
        start("exec mpiexec --grace 0.3" + LITTER + " echo ready; wait'")
                .awaitReady(1)
                .signal("TERM")
                .finish()
                .failed(143, "the job on HOST was ended by SIGTERM");

        assertThat(processes()).isEmpty();
    }

    @Test
    void aSecondInterruptEndsTheJobAtOnce() throws Exception {
        Running job = start("exec mpiexec --grace 1000 sh -c 'trap \"echo ready\" INT; echo ready;"
                + " while :; do sleep 0.1; done'");

        job.awaitReady(1).signal("INT").awaitReady(1).signal("INT").finish().failed(130, "the job on HOST");
    }

    @Test
    void anInterruptCutsShortTheGraceOfWhatTheRanksLeft() throws Exception {
        write("stray", "trap 'echo ready' TERM; while :; do sleep 0.1; done 2>&-");

        start("exec mpiexec --grace 1000 sh -c 'sh stray &'")
                .awaitReady(1)
                .signal("INT")
                .finish()
                .failed(130, "the job");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void whatRanksLeaveRunningIsGoneWhenTheLauncherIs(int status) throws Exception {
        assertThat(run("mpiexec --grace 0.2" + LITTER + " exit " + status + "'").status())
                .isEqualTo(status);

        assertThat(processes()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"front", "group", "keeper", "jvm", "front keeper", "front jvm", "keeper jvm"})
    void killingTheLauncherLeavesNothing(String victims) throws Exception {
        Running job = start("exec mpiexec -n 2" + LITTER + " echo ready; wait'").awaitReady(2);
        ProcessHandle front = job.process().toHandle();
        ProcessHandle keeper = front.children().findFirst().orElseThrow();
        ProcessHandle jvm = keeper.children().findFirst().orElseThrow();
        Map<String, Long> pids =
                Map.of("front", front.pid(), "group", -front.pid(), "keeper", keeper.pid(), "jvm", jvm.pid());

        run("kill -KILL -- "
                + Stream.of(victims.split(" "))
                        .map(name -> pids.get(name) + " ")
                        .collect(Collectors.joining()));

        assertThat(job.finishUnread().status()).isEqualTo(137);
        await().until(() -> processes().isEmpty());
    }

    @Test
    void aSecondInterruptEndsTheJobEvenIfTheJvmIsStuck() throws Exception {
        Running job =
                start("exec mpiexec sh -c 'trap \"echo ready\" INT; echo $PPID ready; while :; do sleep 0.1; done'");
        long jvm = Long.parseLong(job.readUntil(" ").strip());

        job.awaitReady(1).signal("INT").awaitReady(1).signal("STOP", jvm).signal("INT");

        assertThat(job.finish().stderr()).contains("the launcher's JVM on ", "SIGKILL");
    }

    @Test
    void anInterruptEndsALaunchThatStillWaitsForItsConfigFile() throws Exception {
        Running job = start("mkfifo never; exec mpiexec -configfile never");
        await().until(() -> job.process()
                .descendants()
                .anyMatch(each -> each.info().command().orElse("").endsWith("java")));

        job.signal("INT").finish().failed(130, "the job on HOST was ended by SIGINT");
    }

    @Test
    void underNohupAHangUpEndsNothing() throws Exception {
        start("exec nohup mpiexec sh -c 'echo ready; cat'")
                .awaitReady(1)
                .signal("HUP")
                .type("on\n")
                .finish()
                .printed("on");
    }
}
