package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.wireup.tree.RangeSet;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What scripts for Hydra, Intel MPI and Open MPI expect to see. */
class OtherLaunchersIT extends ProductFixture {
    private static final String CPUS = " sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status";
    private static final String TALK = " sh -c 'echo out $PMI_RANK; echo err $PMI_RANK >&2'";

    @Test
    void ranksAreBoundAsReportedHereAndOnOtherHosts() throws Exception {
        RangeSet allowed = RangeSet.parse(run(CPUS).ok().stdout().strip());
        assumeTrue(allowed.size() > 1, "binding shows only with two CPUs");
        int first = allowed.lowest();
        int second = allowed.after(first);
        RangeSet both = RangeSet.of(List.of(first, second));
        String mpiexec = "taskset -c " + both + " mpiexec -l ";

        run(mpiexec + "--use-hwthread-cpus --map-by slot:PE=2" + CPUS).printed("[0] " + both);
        run(mpiexec + "-n 2 --map-by slot:PE=2 true").failed(1, "cannot bind 2 ranks to 2 cores each");
        Result result =
                run(mpiexec + "-launcher fork -H a,b -N 2 --rank-by node --bind-to hwthread --report-bindings" + CPUS);
        assertThat(result.lines())
                .containsExactlyInAnyOrder("[0] " + first, "[1] " + first, "[2] " + second, "[3] " + second);
        assertThat(result.stderr().lines()).hasSize(4).contains("[3] wireup: rank 3 on b is bound to CPU " + second);
    }

    @Test
    void outputGoesToAFolderAndToTheCaller() throws Exception {
        Result result = run("mpiexec -launcher fork -H a,b --output-filename logs/new" + TALK);
        assertThat(result.lines()).containsExactlyInAnyOrder("out 0", "out 1");
        assertThat(result.stderr().lines()).containsExactlyInAnyOrder("err 0", "err 1");
        assertThat(folder.resolve("logs/new/1/rank.1/stdout")).hasContent("out 1");
        assertThat(folder.resolve("logs/new/1/rank.0/stderr")).hasContent("err 0");

        run("mpiexec --output-filename logs/new:nocopy echo again").printed();
        assertThat(folder.resolve("logs/new/1/rank.0/stdout")).hasContent("again");
        assertThat(folder.resolve("logs/new/1/rank.0/stderr")).isEmptyFile();

        run("touch file; mpiexec --output-filename file true").failed(1, "cannot create file/1: Not a directory");
    }

    @Test
    void linesGetTheTimeAndTheRank() throws Exception {
        assertThat(run("mpiexec --timestamp-output --tag-output --merge-stderr-to-stdout" + TALK)
                        .ok()
                        .lines())
                .hasSize(2)
                .allMatch(
                        line -> line.matches("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z \\[0] (out|err) 0"));
    }

    @Test
    void sshGetsTheUsersOptionsFirstAndAsText() throws Exception {
        write(
                "ssh",
                "#!/bin/bash\nprintf '%s\\n' \"$@\" >~/words\nwhile [[ $1 != a ]]; do shift; done\neval \"${@:2}\"\n");
        run("chmod +x ssh; OMPI_MCA_plm_rsh_args=\"-i '\\$(touch ran) key'\" I_MPI_PERHOST=2"
                        + " mpiexec -iface lo -mca plm_rsh_agent './ssh -4' -H a printenv PMI_RANK")
                .printed("0", "1");

        assertThat(Files.readAllLines(folder.resolve("words"))).startsWith("-4", "-i", "$(touch ran) key", "-x");
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void theVersionSaysWhoseOptionsAreAcceptedAndOthersAreRefusedByName() throws Exception {
        assertThat(run("mpirun --version").ok().stdout()).startsWith("Wireup ").contains("Open MPI", "HYDRA");
        run("mpirun --cartofile f true").failed(2, "--cartofile is not supported; ");
    }
}
