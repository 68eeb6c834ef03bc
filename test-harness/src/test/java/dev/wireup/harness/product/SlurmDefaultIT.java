package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Wireup as a site's default, from the admin's checks to a user's shell. */
class SlurmDefaultIT extends PluginFixture {
    /** Only a step that waits for its agent is given Open MPI's own variables. */
    private static final String HOW_SERVED =
            "sh -c 'case $PMI_JOBID:$OMPI_COMM_WORLD_RANK in wireup-*:0) echo at once;;"
                    + " wireup-*) echo on demand;; *) echo not by us;; esac'";

    @BeforeEach
    void makeItTheDefault() throws Exception {
        slurm.configure("MpiDefault=wireup");
    }

    @Test
    void aUsersOwnChoiceIsObeyed() throws Exception {
        write("how", "for choice; do ${choice/srun/srun -Q --overlap} " + HOW_SERVED + "; done");
        String how = "salloc -Q bash how ";
        run(how + "srun 'srun --mpi=wireup' 'srun --mpi none' 'env WIREUP=0 srun' 'srun srun --overlap'")
                .printed("on demand", "at once", "not by us", "not by us", "on demand");

        slurm.configure();
        slurm.loadPlugin("default");
        assertThat(run(how + "srun 'srun --mpi=none' 'env SLURM_MPI_TYPE=none srun' 'srun --mpi=pmi2'")
                        .ok()
                        .lines())
                .containsExactly("on demand", "not by us", "not by us", "not by us");
        run("srun -Q sh -c 'echo $PMI_RANK' --mpi=none").printed("0");
    }

    @Test
    @Tag("native")
    void aStepThatNeverSpeaksNeedsNoJava() throws Exception {
        write("java", "#!/bin/sh\ntouch " + folder + "/java-ran; exit 1\n");
        slurm.loadPlugin("java=" + folder + "/java");

        Result result = run("chmod +x java; ulimit -v $(ldd " + slurm.product()
                + "/lib/spank_wireup.so | grep -q asan && echo unlimited || echo 300000); JAVA_HOME=/absent"
                + " srun -Q -N 3 bash -c 'echo $SLURM_PROCID ${!SLURM_WIREUP*} $PYTHONUNBUFFERED; exit $SLURM_PROCID'");

        assertThat(result.lines()).containsExactlyInAnyOrder("0", "1", "2");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.stderr()).doesNotContain("wireup");
        assertThat(folder.resolve("java-ran")).doesNotExist();

        run("ulimit -f 1; PMIX_ROOT=/a PMI_DIR=/b srun -Q printenv PMIX_ROOT PMI_DIR")
                .printed("/a", "/b");
    }

    /** The helper that stands in for ours ends when the task has sent it its descriptors, and has not read them. */
    @Test
    @Tag("native")
    void aHelperThatDiesLeavesNoTaskWaiting() throws Exception {
        Path helper = slurm.product().resolve("lib/wireup-slurm");
        Path real = Files.move(helper, helper.resolveSibling("real"));
        try {
            Files.writeString(helper, "#!/bin/bash\nuntil read -t 0 -u 5; do sleep 0.05; done\n");

            run("chmod +x " + helper + "; srun -Q bash -c 'cat <&$PMI_FD; echo closed'")
                    .printed("closed");
        } finally {
            Files.move(real, helper, StandardCopyOption.REPLACE_EXISTING);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "INTEL", "OPEN_MPI_4", "OPEN_MPI_5"})
    void aProgramIsServedWhenItSpeaks(Mpi mpi) throws Exception {
        run(build(mpi) + "srun -Q -N 2 --ntasks-per-node 2 sh -c './app world'").printed(worldOf(2, 2));
    }

    @Test
    @Tag("native")
    void aNodeThatEndedOrStaysSilentIsNamedWhenAnotherSpeaks() throws Exception {
        write("task", """
                [ $PMI_RANK = 1 ] && { pgrep -P $PPID wireup-slurm >helper; exit 3; }
                until [ -s helper ] && ! grep -qs 'State:.[RS]' /proc/$(cat helper)/status; do sleep 0.05; done
                init; pmi barrier_in
                """);
        run("srun -Q -N 2 bash task").failed(3, "rank 1 on n2 exited with status 3");

        run("WIREUP_FENCE_TIMEOUT=1 srun -Q -N 2 --export=NONE /bin/bash -c"
                        + " \"$(declare -f init pmi)\"'; [ $PMI_RANK = 0 ] || exec sleep 100; init; pmi barrier_in'")
                .failed(124, "timed out after 1 s in a fence, waiting for rank 1 on n2");
    }

    @Test
    @Tag("native")
    void aStepThatSpeaksIsToldWhyItCannotBeServed() throws Exception {
        String speaker = " bash -c '[ $PMI_RANK != 0 ] || init; exec sleep 100'";
        Result noRoot = run("WIREUP_JAVA=/absent srun -Q -N 2" + speaker);
        assertThat(noRoot.stderr()).contains("wireup: cannot run /absent");
        assertThat(noRoot.status()).isNotZero();

        slurm.loadPlugin("java=/absent/java");
        Result noAgent = run("srun -Q -N 2" + speaker);
        assertThat(noAgent.stderr()).containsPattern("wireup: cannot start the agent on n.: cannot run /absent/java");
        assertThat(noAgent.status()).isNotZero();
    }

    @Test
    void openMpiIsToldWhyWhenPmixIsWithheld() throws Exception {
        run(build(Mpi.OPEN_MPI_4) + "WIREUP_PMI=pmi srun -Q -n 2 sh -c './app world'")
                .failed(1, "a rank on n1 needs PMIx, and WIREUP_PMI=pmi withholds that");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void aShellOnATerminalRunsOneProgramAfterAnother(Mpi mpi) throws Exception {
        write(
                ".bashrc",
                "[ -t 0 ] && ./app world && ./app world && mpiexec -iface lo -n 2 ./app world; echo over; exit");

        // A singleton of Open MPI 5.0.7 leaves its files behind.
        Running shell = start(build(mpi) + "OMPI_MCA_btl_sm_backing_directory=$PWD TMPDIR=$PWD"
                + " HOME=$PWD script -qec 'srun -Q -n 2 --pty bash' /dev/null");
        String screen = shell.readUntil("over");
        shell.finish().ok();

        assertThat(Pattern.compile("rank=\\d size=\\d")
                        .matcher(screen)
                        .results()
                        .map(MatchResult::group))
                .containsExactlyInAnyOrder("rank=0 size=1", "rank=0 size=1", "rank=0 size=2", "rank=1 size=2");
    }

    /** As under Slurm 26.05's --async, which never calls that hook. */
    @Test
    void anSrunThatStartsNoRootRunsOnlyWhatNeedsNone() throws Exception {
        Path changed = slurm.product().resolve("lib/spank_wireup_changed.so");
        run("LC_ALL=C sed s/spank_local_user_init/spank_local_user_none/g " + changed.resolveSibling("spank_wireup.so")
                        + " >" + changed)
                .ok();
        Files.writeString(slurm.configuration().resolveSibling("plugstack.conf"), "required " + changed + "\n");

        run("salloc -Q -N 2 sh -c 'srun -Q echo ran; ! srun -Q --mpi=wireup echo wrongly 2>errors'")
                .printed("ran", "ran");

        assertThat(folder.resolve("errors")).content().contains("the step has no root beside srun", "--async");
    }

    @Test
    void theDoctorFollowsAnAdminFromAMissingLineToARebuild() throws Exception {
        String doctor = "chmod -R go-w " + slurm.product() + "; " + slurm.product() + "/bin/wireup doctor";
        Files.writeString(slurm.configuration().resolveSibling("plugstack.conf"), "");
        assertThat(run("srun -Q true").stderr())
                .contains("--mpi=wireup needs spank_wireup.so in srun's plugstack.conf");
        assertThat(run(doctor).stdout()).contains("FAILED  srun has not loaded spank_wireup.so");

        slurm.loadPlugin("");
        Files.writeString(slurm.product().resolve("lib/slurm/version"), "21.08.8\n");
        Result stale = run(doctor);
        assertThat(stale.stdout()).contains("is built for Slurm 21.08.8, and this is Slurm", "lib/slurm/rebuild");
        assertThat(stale.status()).isOne();

        run("CFLAGS=-O0 " + slurm.product() + "/lib/slurm/rebuild /usr").printed();
        assertThat(run("salloc -Q -N 2 sh -c '" + doctor + " -iface lo'").ok().stdout())
                .contains("srun takes --wireup and --mpi=wireup", "a rank on each of 2 nodes met the others");
    }
}
