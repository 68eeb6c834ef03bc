package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to PMIx. Open MPI also takes part in the tests of every library. */
class PmixIT extends MpiFixture {
    private static final String FAKED = "mpiexec -launcher fork -hosts a:2,b:2 ";

    private Result client(String mode) throws Exception {
        return run(
                CC + SOURCES + "/pmix-client.c -o client -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include -lpmix && "
                        + FAKED + "./client " + mode);
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void directModexWorksBehindAWrapper(Mpi mpi) throws Exception {
        run(build(mpi) + FAKED + "--modex direct env ./app world").printed(worldOf(2, 2));
    }

    @Test
    void libpmix5ServesTooAndMpichIsUnharmedByIt() throws Exception {
        String library = "WIREUP_PMIX_LIBRARY=" + Needs.conda("ompi5") + "/lib/libpmix.so.2 ";
        run(build(Mpi.OPEN_MPI_5) + library + FAKED + "./app world; rm app").printed(worldOf(2, 2));
        run(build(Mpi.MPICH_5) + "mpiexec -n 2 sh -c './app world'").printed(worldOf(2));
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "INTEL"})
    @Tag("native")
    void librariesThatLoadALibpmiNeedNoLibpmix(Mpi mpi) throws Exception {
        run(build(mpi) + "WIREUP_PMIX_LIBRARY=/absent " + FAKED + "--pmi libpmi ./app world")
                .printed(worldOf(2, 2));
    }

    @Test
    void aRankThatFinalizesLeavesTheOthersSharedMemoryAlone() throws Exception {
        run(build(Mpi.OPEN_MPI_4) + "mpiexec sh -c 'cd $OMPI_MCA_btl_vader_backing_directory; touch segment;"
                        + " ~/app world; ls segment'")
                .printed(worldOf(1)[0], "segment");
    }

    @Test
    void worldsOfOneAreRefused() throws Exception {
        String settings = build(Mpi.OPEN_MPI_4);
        assertThat(run(settings + "WIREUP_PMIX_LIBRARY=/absent mpiexec -n 2 ./app world")
                        .failed(1, "the program needs PMIx")
                        .stderr())
                .contains("install libpmix2");
        run(settings + "mpiexec --pmi pmi -n 2 ./app world").failed(1, "./app links Open MPI");
        run(settings + "WIREUP_PMIX_LIBRARY=/absent mpiexec -n 2 env A=1 nice ./app world")
                .failed(1, "the program needs PMIx");
        run("WIREUP_PMIX_LIBRARY=/absent mpiexec sh -c 'echo $PMI_RANK$PMIX_RANK'")
                .printed("0");
    }

    @Test
    void openMpi5CannotUseLibpmiAndFailsTheJob() throws Exception {
        assertThat(run(build(Mpi.OPEN_MPI_5) + "mpiexec --pmi libpmi -n 2 ./app world")
                        .failed(1, "rank ")
                        .stderr())
                .contains("needs PMIx, and --pmi libpmi withholds that");
    }

    @Test
    void aRankThatHasJoinedOverPmiMayRunAnOpenMpiProgramAlone() throws Exception {
        run(build(Mpi.OPEN_MPI_5)
                        + "mpiexec --pmi pmi --mca btl self -n 2 bash -c 'init; TMPDIR=$PWD ./app"
                        + " world 2>/dev/null; pmi finalize'")
                .printed(worldOf(1)[0], worldOf(1)[0]);
    }

    @ParameterizedTest
    @ValueSource(strings = {"OMPI_MCA_schizo=^slurm mpiexec", "mpiexec --mca schizo orte"})
    void noSettingOfTheUsersLetsOpenMpi4GuessThatItIsAlone(String mpiexec) throws Exception {
        run(build(Mpi.OPEN_MPI_4) + mpiexec + " -n 2 ./app world").printed(worldOf(2));
    }

    @Test
    void everyLibpmixOfVersion4WillDoAndAnOlderOneIsNamed() throws Exception {
        String settings = build(Mpi.OPEN_MPI_4) + "WIREUP_PMIX_LIBRARY=$PWD/old.so ";
        String compile = CC + "-shared -fPIC " + SOURCES + "/old-libpmix.c -o old.so -Wl,--no-as-needed -lpmix ";

        run(compile + "-DVERSION='\"OpenPMIx 4.0.0\"' && " + settings + "mpiexec -n 2 ./app world")
                .printed(worldOf(2));
        run(compile + "-DVERSION='\"3.2.3\"' && " + settings + "mpiexec -n 2 ./app world")
                .failed(1, "the program needs PMIx, and on HOST libpmix is of version 3.2.3, and must be 4 or newer");
        run("echo text >old.so; " + settings + "mpiexec -n 2 ./app world")
                .failed(1, "the program needs PMIx, and on HOST libpmix cannot be loaded: ");
    }

    @Test
    void aMeetingThatIsTriedAgainAfterItsTimeoutStaysInStep() throws Exception {
        client("retry").printed("TIMEOUT", "TIMEOUT", "passed", "passed", "passed", "passed");
        // libpmix breaks its own timers if two ranks of a node give a connect a timeout.
        run("rm timed-out coming again; mpiexec -launcher fork -hosts a,b ./client reconnect")
                .printed("TIMEOUT", "passed", "passed");
    }

    @Test
    void aCrashOfLibpmixEndsTheJobWithItsLastWords() throws Exception {
        Running job = start(build(Mpi.OPEN_MPI_4) + "exec mpiexec --report report -n 4 ./app late")
                .awaitReady(4);
        long server = libpmixServer();

        run("echo heap corrupted >/proc/" + server + "/fd/2; kill -ABRT " + server)
                .ok();

        job.finish().failed(1, "the PMIx server on HOST has ended: heap corrupted");
        assertThat(folder.resolve("report")).content().contains("\"exit_status\":1");
    }

    @Test
    void aCrashOfLibpmixWhileTheJobEndsCostsNeitherItsVerdictNorItsOutput() throws Exception {
        write("rank", "trap 'until [ -e crashed ]; do sleep 0.1; done; echo saved; exit' TERM; ./app late & wait\n");
        Running job = start(build(Mpi.OPEN_MPI_4) + "exec mpiexec -n 2 sh rank").awaitReady(2);
        long server = libpmixServer();
        job.signal("TERM");
        await().until(() -> job.stderr().contains("wireup: "));

        run("kill -ABRT " + server + "; touch crashed");

        assertThat(job.finish()
                        .failed(143, "the job on HOST was ended by SIGTERM")
                        .lines())
                .containsExactly("saved", "saved");
    }

    @RepeatedTest(3)
    void aTimeoutWhileRanksWaitInFinalizeIsTheVerdict() throws Exception {
        run(build(Mpi.OPEN_MPI_4) + "mpiexec --timeout 2 -n 4 ./app late").failed(124, "the job timed out after 2 s");
    }

    private long libpmixServer() {
        return processes().stream()
                .filter(each -> each.info().commandLine().orElse("").endsWith(".ServerMain"))
                .findAny()
                .orElseThrow()
                .pid();
    }

    @Test
    void aFenceOfOneNodeIsInTheTrace() throws Exception {
        assertThat(run(build(Mpi.OPEN_MPI_4) + "mpiexec --trace-pmi -n 2 ./app world")
                        .stderr())
                .contains("[1] > fence");
    }

    @Test
    void openMpisVariablesAreSetUnlessTheProgramLinksMpich() throws Exception {
        String plain = "OMPI_COMM_WORLD_RANK=7 mpiexec printenv";
        assertThat(run(plain).ok().stdout()).contains("OMPI_COMM_WORLD_RANK=0").doesNotContain("PMIX_", "schizo");
        write(
                "show.c",
                "#include <unistd.h>\nint main(void) { return execlp(\"printenv\", \"printenv\", (char *)0); }");
        assertThat(run("cc show.c -o show -Wl,--no-as-needed -lmpich && OMPI_COMM_WORLD_RANK=7 mpiexec ./show")
                        .ok()
                        .stdout())
                .contains("PMI_RANK=0")
                .doesNotContain("OMPI_", "PMIX_");
        String show = "sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE"
                + " $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_SIZE"
                + " $OMPI_COMM_WORLD_NODE_RANK $OMPI_MCA_mpi_oversubscribe"
                + " $OMPI_MCA_x$OMPI_MCA_ess$OMPI_MCA_orte_launch'";
        run("OMPI_MCA_ess=pmi OMPI_MCA_orte_launch=1 taskset -c 0 " + FAKED + "-n 3 --mca x y " + show)
                .printed("0 3 0 2 0 1 y", "1 3 1 2 1 1 y", "2 3 0 1 0 0 y");
    }

    @Test
    void aWrapperMayCloseThePmiSocketThatOpenMpiDoesNotUse() throws Exception {
        run(build(Mpi.OPEN_MPI_4) + FAKED + "sh -c 'exec 8>&-; [ $PMI_RANK != 3 ] || sleep 3; exec ./app world'")
                .printed(worldOf(2, 2));
    }

    @Test
    void anEventReachesEachListenerOnce() throws Exception {
        client("events").printed("1 heard tide from 0", "2 heard tide from 0");
    }

    @Test
    void queriesCoverEveryNode() throws Exception {
        client("queries")
                .printed(
                        "namespaces ours",
                        "spawn pmix.addhost,pmix.addhostfile,pmix.bindto,pmix.host,pmix.hostfile,pmix.mapby,pmix.ppr,"
                                + "pmix.rankby,pmix.wdir",
                        "debug ''",
                        "rank 0 on a runs client alive",
                        "rank 1 on a runs client alive",
                        "rank 2 on b runs client alive",
                        "rank 3 on b runs client alive",
                        "memory on a adds up",
                        "memory on b adds up");
    }

    @Test
    void logsReachTheUserAndARepeatedComplaintIsCounted() throws Exception {
        Result result = client("logs");

        assertThat(result.lines()).containsExactlyInAnyOrder("from 0", "from 1", "from 2", "from 3");
        assertThat(result.stderr()).isEqualTo("The cable is loose.\n[3 more from other ranks] The cable is loose.\n");
    }

    @Test
    void someRanksFenceByThemselvesAndOneSignalsAnother() throws Exception {
        client("pair").printed("0 read 102", "2 read 100");
        client("signal").failed(138, "rank 2 on b was killed by signal 10");
    }

    @Test
    void aFenceEndsAtTheClientsOwnTimeout() throws Exception {
        assertThat(client("timeout").failed(4, "rank ").lines()).isNotEmpty().containsOnly("TIMEOUT");
    }

    @Test
    void ppsListsTheJob() throws Exception {
        Running job = start("exec mpiexec --tools sh -c 'echo $PMI_JOBID; cat'");
        String name = job.readUntil("\n").strip();

        assertThat(run("pps 2>&1").stdout()).contains("Active nspaces: " + name);
        job.finish().ok();
    }

    @Test
    void aHostOfTheHooksRunsLibpmixInAChildJvm() throws Exception {
        build(Mpi.OPEN_MPI_4);
        var plugin = new MpiPlugin();
        try (ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(2), failure -> {});
                NodeStep node = plugin.stepdPrefork(
                        client.ticket(),
                        NodeSpec.of("alpha", List.of(0, 1)).withPmiPort().withPmix(true),
                        failure -> {})) {
            var tasks = new ArrayList<Process>();
            for (int local = 0; local < 2; local++) {
                var task = new ProcessBuilder(folder + "/app", "world");
                task.environment().put("OMPI_MCA_btl_tcp_if_include", "lo");
                node.stepdTask(local).applyTo(task.environment());
                tasks.add(task.start());
            }
            assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("libpmix");
            for (int local = 0; local < 2; local++) {
                assertThat(tasks.get(local).inputReader().readLine()).isEqualTo(worldOf(2)[local]);
                node.taskExited(local, ExitStatus.exited(tasks.get(local).waitFor()));
            }
            assertThat(client.fini(Duration.ofSeconds(20)).failure()).isEmpty();
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
    }
}
