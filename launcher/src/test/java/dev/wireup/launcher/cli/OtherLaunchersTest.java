package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.OutputFolder;
import dev.wireup.tree.Shape;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Command lines that were written for Hydra, Intel MPI or Open MPI. */
class OtherLaunchersTest extends ParserFixture {
    private static final String SLURM = "SLURM_JOB_ID=7 SLURM_JOB_NODELIST=a,b SLURM_TASKS_PER_NODE=1,1 ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -H a,b -N 2                                         | a=0-1 b=2-3
            -H a:9,b:9 -npernode 2 -n 3                         | a=0-1 b=2
            -H a,b -N 1 -n 3 --oversubscribe                    | a=0,2 b=1
            -H a:2,b:2 -pernode                                 | a=0 b=1
            -hosts a:2,b:2 -rr -n 3                             | a=0,2 b=1
            -hosts a,b -perhost 2                               | a=0-1 b=2-3
            -H a,b -npersocket 2                                | a=0-3 b=4-7
            -H a,b --ppr 1:numa -n 5                            | a=0-3 b=4
            -H a:2,b:2 --map-by socket                          | a=0-1 b=2-3
            -H a:2,b:2 -bynode                                  | a=0,2 b=1,3
            -H a:4,b:4 -n 6 --map-by socket:span                | a=0-1,4-5 b=2-3
            -H a:3,b:3 -n 4 --rank-by node                      | a=0,2-3 b=1
            -H a:3,b:3 -n 4 --map-by node --rank-by slot        | a=0-1 b=2-3
            -H a,b --map-by ppr:2:node --rank-by node           | a=0,2 b=1,3
            -H a,b --map-by ppr:2:socket --rank-by span         | a=0-1,4-5 b=2-3,6-7
            -H a:3,b:3 --rank-by node -n 2 p : -n 3             | a=0-2 b=3-4
            -H a,b --use-hwthread-cpus                          | a=0 b=1
            -n 8 --nooversubscribe                              | here=0-7
            OMPI_MCA_orte_set_default_slots=2 -H a,b:3,c,c      | a=0-1 b=2-4 c=5-6
            -H a,b --prtemca prte_set_default_slots sockets     | a=0-1 b=2-3
            I_MPI_PERHOST=3 -hosts a,b -n 4                     | a=0-2 b=3
            I_MPI_PERHOST=3 -hosts a,b -ppn 1                   | a=0 b=1
            I_MPI_PERHOST=allcores --map-by slot:PE=4           | here=0-1
            I_MPI_PERHOST=3 -genv I_MPI_PERHOST 2 -hosts a,b    | a=0-1 b=2-3
            I_MPI_PERHOST=2 -hosts a:3,b:3 -n 4                 | a=0-1 b=2-3
            -env I_MPI_PERHOST 3 -hosts a,b -n 4                | a=0-2 b=3
            """)
    void ranksLandWhereTheyWereMeantTo(String options, String expected) throws UsageException {
        assertThat(layout(options + " p")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -f f                                                       | a:3;b:3                   | a=0-1 b=2-3
            -f f                                                       | a;a;a;b;b;b               | a=0-1 b=2-3
            I_MPI_HYDRA_HOST_FILE=f                                    | a:3;b:3                   | a=0-1 b=2-3
            -f f                                                       | a slots=0;b max_slots=1;c | b=0 c=1-2
            -machinefile f                                             | a:3;b                     | a=0-2 b=3
            PBS_NODEFILE=f                                             | a;a;a;b                   | a=0-2 b=3
            PBS_NODEFILE=f I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=disable | a;a;a;b                   | a=0-1 b=2-3
            """)
    void intelsRanksPerHostWinOverAHostfileOnly(String options, String lines, String expected) throws UsageException {
        file = lines.replace(';', '\n');
        assertThat(layout("I_MPI_PERHOST=2 " + options + " p")).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-mca plm_rsh_args '-p 2 -i k'",
                "--prtemca plm_ssh_args ' -p  2 -i k'",
                "-bootstrap-exec-args '-p 2 -i k'",
                "-mca plm_rsh_agent 'ssh -p 2 : rsh' -mca plm_rsh_args '-i k'",
                "OMPI_MCA_plm_rsh_args='-p 2 -i k'",
                "PRTE_MCA_plm_ssh_args='-p 2 -i k'",
                "HYDRA_LAUNCHER_EXTRA_ARGS='-p 2 -i k'",
                "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS='-p 2 -i k'",
                "OMPI_MCA_plm_rsh_args=-4 HYDRA_LAUNCHER_EXTRA_ARGS=-6 -mca plm_ssh_args '-p 2 -i k'"
            })
    void sshGetsItsOptionsFromEverySource(String source) throws UsageException {
        assertThat(launcher(source + " -H a,b p")).isEqualTo("SSH_WHERE_NEEDED ssh [-p, 2, -i, k]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            HYDRA_BOOTSTRAP=slurm HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher   | BATCH srun []
            HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher -launcher ssh           | SSH ssh []
            OMPI_MCA_plm_rsh_args=-4 OMPI_MCA_plm_rsh_agent=hop                   | BATCH srun []
            -mca plm_slurm_args --qos=x                                           | BATCH srun [--qos=x]
            -mca plm rsh -mca plm_rsh_agent hop                                   | SSH_WHERE_NEEDED hop []
            I_MPI_HYDRA_BOOTSTRAP=ssh                                             | SSH_WHERE_NEEDED ssh []
            HYDRA_LAUNCHER=fork                                                   | FORK ssh []
            OMPI_MCA_plm_ssh_agent=false HYDRA_LAUNCHER=ssh -H localhost:2        | NONE false []
            -bootstrap=ssh -bootstrap-exec hop -bootstrap-exec-args "-o 'A $b'"   | SSH hop [-o, A $b]
            """)
    void sshAndSrunKeepTheirOptionsApart(String options, String expected) throws UsageException {
        assertThat(launcher(SLURM + options + " p")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -mca oob_tcp_if_include ib0             | ib0
            PRTE_MCA_prte_if_include=ib0            | ib0
            -mca oob_tcp_if_include ib0 -iface eth1 | eth1
            -mca oob_tcp_if_include ib0,ib1         | ''
            -mca oob_tcp_if_include 10.0.0.0/8      | ''
            -mca btl_tcp_if_include ib0             | ''
            """)
    void theDaemonsUseTheInterfaceThatOpenMpisWould(String options, String expected) throws UsageException {
        assertThat(job(options + " -H a,b p").cluster().networkInterface()).isEqualTo(expected);
    }

    @Test
    void horovodsTwoCommandLinesAreOneJob() throws UsageException {
        String open = "--allow-run-as-root --tag-output -np 4 -H a:2,b:2 -bind-to none -map-by slot -mca pml ob1"
                + " -mca btl ^openib -mca plm_rsh_args '-p 12345' -x NCCL_SOCKET_IFNAME=eth0 -x PATH python t.py";
        String hydra = "-l -np 4 -ppn 2 -hosts a,b -bind-to none -map-by slot -bootstrap=ssh"
                + " -bootstrap-exec-args '-p 12345' -iface eth0 -genv NCCL_SOCKET_IFNAME=eth0 python t.py";
        for (String line : new String[] {open, hydra}) {
            assertThat(layout(line)).isEqualTo("a=0-1 b=2-3");
            assertThat(launcher(line)).endsWith(" ssh [-p, 12345]");
            assertThat(job(line).launch().programs().get(0).assigned()).containsEntry("NCCL_SOCKET_IFNAME", "eth0");
        }
        assertThat(job("-H n[1-64] --tree-crossover 2,4 -mca plm_rsh_no_tree_spawn true p")
                        .cluster()
                        .shape())
                .isEqualTo(Shape.FLAT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "OMPI_MCA_orte_default_hostfile=f OMPI_MCA_orte_set_default_slots=2 OMPI_MCA_plm_rsh_args=-4",
                "I_MPI_HYDRA_HOST_FILE=f I_MPI_PERHOST=2 I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=-4",
                "HYDRA_LAUNCH_EXTRA_ARGS=-4 -mca orte_default_hostfile f -ppn 2"
            })
    void kubeflowsVariablesDescribeTheJob(String variables) throws UsageException {
        file = "w-0.job.svc\nw-1.job.svc\n";
        assertThat(layout(variables + " p")).isEqualTo("w-0.job.svc=0-1 w-1.job.svc=2-3");
        assertThat(launcher(variables + " p")).endsWith(" ssh [-4]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_rmaps_base_oversubscribe=true -np 9",
                "OMPI_MCA_plm=isolated OMPI_MCA_orte_abort_on_non_zero_status=1 -n 9",
                "--oversubscribe -n 9",
                "--map-by :OVERSUBSCRIBE -n 9",
                "-np 9 -bind-to None"
            })
    void testSuitesGetTheirRanksUnbound(String options) throws Exception {
        assertThat(cpus(options + " p")).isEqualTo("- - - - - - - - -");
    }

    @Test
    void eachProgramKeepsItsOwnExport() throws UsageException {
        assertThat(job("-x A=1 -x B=0 -genv B 1 p : -x A=2 q").launch().programs())
                .extracting(LaunchSpec.Program::assigned)
                .containsExactly(Map.of("A", "1", "B", "1"), Map.of("A", "2", "B", "1"));
    }

    @Test
    void aPrefixAndAListOfVariablesReachTheRanks() throws UsageException {
        LaunchSpec.Program program = job("PATH=/bin B=2 --prefix /mpi --path /own -mca mca_base_env_list 'A=1;B' p")
                .launch()
                .programs()
                .get(0);
        assertThat(program.path()).isEqualTo("/own");
        assertThat(program.assigned())
                .containsAllEntriesOf(
                        Map.of("PATH", "/mpi/bin:/bin", "LD_LIBRARY_PATH", "/mpi/lib", "A", "1", "B", "2"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --output-filename o                  | o/1/rank.03     | true
            --output-filename o:nojobid,nocopy   | o/rank.03       | false
            --output tag,dir=12:30:nocopy        | 12:30/1/rank.03 | false
            """)
    void anOutputFolderIsLaidOutAsByOpenMpi(String options, String path, boolean copied) throws UsageException {
        OutputFolder output = job(options + " p").streams().folder().orElseThrow();
        assertThat(output.folderOf(0, 3, 11)).isEqualTo(path);
        assertThat(output.copied()).isEqualTo(copied);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            --slot-list 0:1                         | --slot-list is not supported; Open MPI has dropped it
            I_MPI_OFFLOAD_CELL_LIST=1               | I_MPI_OFFLOAD_CELL_LIST '1' is not supported; use -gpus-per-proc
            -mca plm_rsh_no_tree_spawn maybe        | -mca plm_rsh_no_tree_spawn needs 'true' or 'false'
            -mca plm_rsh_args "-o 'A"               | -mca plm_rsh_args: a ' quote is not closed
            I_MPI_PERHOST=many                      | I_MPI_PERHOST needs a whole number
            --output colour                         | --output 'colour' is not supported
            -H a,b -N 2 -n 5                        | a would get 3 ranks, but -N allows 2
            -n 5 -npersocket 2                      | here would get 5 ranks, but -npersocket 'ppr:2:socket' allows 4
            -n 9 --map-by core:NOOVERSUBSCRIBE      | here would get 9 ranks, but --nooversubscribe allows 8
            -env I_MPI_PERHOST=1 a : -env I_MPI_PERHOST=2 | a different I_MPI_PERHOST for each program
            -N 1 a : -N 2                           | a different -N for each program is not supported
            """)
    void whatWouldRunAnotherJobIsRefusedByName(String options, String message) {
        assertThatThrownBy(() -> job(options + " p"))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith(message);
    }
}
