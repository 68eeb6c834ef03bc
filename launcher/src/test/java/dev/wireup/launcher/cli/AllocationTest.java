package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The hosts and slots that batch systems give. */
class AllocationTest extends ParserFixture {
    private static final String LSF = "'LSB_MCPU_HOSTS=a 3 b.site 2 c 1 ' ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'LSB_MCPU_HOSTS=a 2 b 1 a 1'        | ""                                             | a=0-1,3 b=2
            LSB_DJOB_HOSTFILE=f                 | a;a;b                                          | a=0-1 b=2
            PE_HOSTFILE=f                       | a 2 all.q@a UNDEFINED;b 1 all.q@b <NULL>       | a=0-1 b=2
            PE_HOSTFILE=f                       | a 1 x.q@a 0,0:0,1;a 1 y.q@a 1,0;b 2 b.q UNDEFINED | a=0-1 b=2-3
            -f f                                | a 2 all.q@a UNDEFINED;b 1 all.q@b              | a=0-1 b=2
            PE_HOSTFILE=f -f f                  | a 2 all.q@a UNDEFINED                          | a=0-1
            PBS_NODEFILE=f 'LSB_MCPU_HOSTS=l 1' | p                                              | p=0
            PBS_NODEFILE=f 'LSB_MCPU_HOSTS=l 1' -rmk lsf | p                                     | l=0
            PBS_NODEFILE=f 'LSB_MCPU_HOSTS=l 1' I_MPI_HYDRA_RMK=LSF | p                          | l=0
            PBS_NODEFILE=f HYDRA_RMK=user       | p                                              | here=0
            PBS_NODEFILE=f HYDRA_RMK=sge        | p                                              | p=0
            PBS_NODEFILE=f -rmk user            | p                                              | here=0
            """)
    void theAllocationGivesTheHosts(String line, String lines, String expected) throws UsageException {
        file = lines.replace(";", "\r\n");
        assertThat(layout(line + " app")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -f f               | c;a      | c=0 a=1-3
            -machinefile f     | b;a.site | b=0-1 a.site=2-4
            -f f               | a:1;b;z  | a=0 b=1-2 z=3
            -f f               | a;a;b    | a=0-1 b=2
            -f f -ppn 1        | a;b      | a=0 b=1
            -hosts a,c         | z        | a=0-2 c=3
            -H c app : -H a    | z        | c=0 a=1-3
            """)
    void bareNamesKeepTheAllocationsCounts(String line, String lines, String expected) throws UsageException {
        file = lines.replace(";", "\n");
        assertThat(layout(LSF + line + " app")).isEqualTo(expected);
    }

    @Test
    void bareNamesKeepSlurmsCounts() throws UsageException {
        assertThat(layout("SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n[1-3] SLURM_TASKS_PER_NODE=4,2(x2) -H n3,n1 app"))
                .isEqualTo("n3=0-1 n1=2-5");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'LSB_MCPU_HOSTS=a 2 b'              | ""      | LSB_MCPU_HOSTS
            'LSB_MCPU_HOSTS=a b'                | ""      | LSB_MCPU_HOSTS
            PE_HOSTFILE=f                       | ""      | PE_HOSTFILE
            -f f                                | a 2 b 2 | write one host a line
            -rmk sge                            | ""      | its variables name no hosts
            'LSB_MCPU_HOSTS=a 1' -launcher lsf -H z | ""  | z is not in this LSF job
            """)
    void mistakesAreNamed(String line, String lines, String message) {
        file = lines;
        assertThatThrownBy(() -> job(line + " app")).hasMessageContaining(message);
    }

    @Test
    void namedHostsGetRoundAnAllocationThatCannotBeRead() throws UsageException {
        assertThat(layout("PBS_NODEFILE=empty -H a,b app")).isEqualTo("a=0 b=1");
    }

    @Test
    void theSystemsProgramIsUsedWhereItIsFound() throws Exception {
        Path bin = Files.createDirectories(folder.resolve("lsf"));
        String job = LSF + "LSB_JOBID=7 PATH=/absent LSF_BINDIR=" + bin + " OMPI_MCA_plm_rsh_args=-4 ";
        assertThat(launcher(job + "app")).isEqualTo("SSH_WHERE_NEEDED ssh [-4]");

        assertThat(Files.createFile(bin.resolve("blaunch")).toFile().setExecutable(true))
                .isTrue();
        assertThat(launcher(job + "app")).isEqualTo("BATCH " + bin + "/blaunch []");
        assertThat(launcher(job + "-H localhost,A.site,b app")).startsWith("BATCH");
        assertThat(launcher(job + "-H a,alice@c app")).startsWith("SSH_WHERE_NEEDED");
        assertThat(launcher(job + "-H a,b.elsewhere app")).startsWith("SSH_WHERE_NEEDED");
        assertThat(launcher(job + "-H a,z app")).startsWith("SSH_WHERE_NEEDED");
        assertThat(launcher(job + "I_MPI_HYDRA_BOOTSTRAP=ssh app")).startsWith("SSH_WHERE_NEEDED");
    }

    @ParameterizedTest
    @CsvSource({"pbs, b.site", "pbsdsh, -n 2 --"})
    void theSystemsProgramGetsTheSystemsNameForAHost(String launcher, String options) throws UsageException {
        file = "a.site\na.site\nb.site";
        ClusterSpec cluster =
                job("PBS_NODEFILE=f -launcher " + launcher + " -H B app").cluster();
        assertThat(cluster.batch()
                        .launchOptions(cluster.launcherProgram().program(), List.of(), List.of(cluster.hostOf(1))))
                .containsExactly(options.split(" "));
    }

    @Test
    void withoutItsCookiePbsLeavesTheDaemonsToSsh() throws Exception {
        assertThat(Files.createFile(folder.resolve("pbs_tmrsh")).toFile().setExecutable(true))
                .isTrue();
        file = "a\nb";
        String job = "PBS_JOBID=7 PBS_NODEFILE=f PATH=" + folder;
        assertThat(launcher(job + " app")).startsWith("SSH_WHERE_NEEDED");
        assertThat(launcher(job + " PBS_JOBCOOKIE=0123456789ABCDEF app")).startsWith("BATCH");
    }

    @Test
    void anAllocationOfThisMachineNeedsNoDaemonUnderAnyOfItsNames() throws UsageException {
        assertThat(launcher("'LSB_MCPU_HOSTS=here.site 4' app")).startsWith("NONE");
        file = "here-ib 4 all.q@here-ib UNDEFINED";
        assertThat(launcher("PE_HOSTFILE=f HOSTNAME=here-ib app")).startsWith("NONE");
    }
}
