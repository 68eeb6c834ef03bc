package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.tree.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where ranks go. A layout is written as each host with its ranks. */
class HostsTest {
    private final Map<String, String> environment = new HashMap<>();
    private String file = "";

    private ClusterSpec cluster(String line) throws UsageException {
        List<String> words = List.of(("run " + line).split(" "));
        return ((Command.Run) CommandLine.parse(
                        words,
                        new Context(
                                environment,
                                "here.example.org",
                                (path, limit) -> file,
                                2,
                                Topology.ofThisMachine(List.of(0)))))
                .job()
                .cluster();
    }

    private String layout(String line) throws UsageException {
        return cluster(line).nodes().stream()
                .map(node -> node.host().name() + "=" + node.ranks())
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -hosts a:3,b:1 p                          | a=0-2 b=3
            -H a:2,b -n 7 p                           | a=0-1,3-4,6 b=2,5
            -host a,b,a p                             | a=0,2 b=1
            -host a -host B,A p                       | a=0,2 B=1
            -hosts a:3,b,c -n 2 p                     | a=0-1
            -hosts a:9,b -ppn 2 -n 5 p                | a=0-1,4 b=2-3
            -hosts a:3,b:1 --map-by node p            | a=0,2-3 b=1
            -hosts a,b --map-by ppr:2:node p          | a=0-1 b=2-3
            -hosts n[08-11] p                         | n08=0 n09=1 n10=2 n11=3
            -hosts r[1-2]n[9-10].x:2,z p              | r1n9.x=0-1 r1n10.x=2-3 r2n9.x=4-5 r2n10.x=6-7 z=8
            -hosts n[1,003-004] p                     | n1=0 n003=1 n004=2
            -hosts a.one.org,a.two.org,10.0.0.1:2 p   | a.one.org=0 a.two.org=1 10.0.0.1=2-3
            -hosts [fd00::1]:2,fd00::2 p              | fd00::1=0-1 fd00::2=2
            -hosts a:2,b:2 -n 1 p : -n 2 q            | a=0-1 b=2
            -host a -n 2 p : -host b -n 1 q           | a=0-1 b=2
            -n 2 p                                    | here.example.org=0-1
            """)
    void ranksAreDealtAsInHydra(String line, String expected) throws UsageException {
        assertThat(layout(line)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a:2\nb\n", "a\na\nb", "a slots=2\nb slots=1 max_slots=4\nidle slots=0\n",
                "\u00ef\u00bb\u00bf# hosts\r\n\r\n  a\tSLOTS = 2  # two\r\nb : 1 ifhn=b-ib\r\n",
                        "a Max-Slots=2\rb user=me\r", "a:2,b\n"
            })
    void hostfilesOfEveryMakeGiveOneLayout(String content) throws UsageException {
        file = content;
        assertThat(layout("-f hosts p")).isEqualTo("a=0-1 b=2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile", "PBS_NODEFILE"})
    void theEnvironmentNamesAHostfileUnlessTheCommandLineNamesHosts(String variable) throws UsageException {
        environment.put(variable, "hosts");
        file = "a\na\nb\n";
        assertThat(layout("p")).isEqualTo("a=0-1 b=2");
        assertThat(layout("-hosts c p")).isEqualTo("c=0");
        file = "";
        assertThatThrownBy(() -> layout("p")).hasMessageContaining(variable);
    }

    @Test
    void slurmGivesHostsCountsAndTheLauncher() throws UsageException {
        environment.putAll(
                Map.of("SLURM_JOB_ID", "7", "SLURM_JOB_NODELIST", "n[1-2],gpu", "SLURM_TASKS_PER_NODE", "2(x2),1"));

        assertThat(layout("p")).isEqualTo("n1=0-1 n2=2-3 gpu=4");
        assertThat(cluster("p").launcher()).isEqualTo(ClusterSpec.Launcher.BATCH);
        assertThat(cluster("-hosts n1,other p").launcher()).isEqualTo(ClusterSpec.Launcher.SSH_WHERE_NEEDED);
        assertThat(cluster("-hosts localhost:2 p").launcher()).isEqualTo(ClusterSpec.Launcher.NONE);
    }

    @Test
    void aHostfilesUsersAndCapsHoldForHostsOnTheCommandLine() throws UsageException {
        file = "alice@a slots=1 max_slots=2\na\nidle slots=0\nb";
        assertThat(layout("-f hosts -host a:4,idle:1,b -n 4 p")).isEqualTo("a=0-1 b=2-3");
        assertThat(layout("-f hosts -n 5 p")).isEqualTo("a=0-1 b=2-4");
        assertThat(cluster("-f hosts -host a:1 p").nodes().get(0).host().user()).isEqualTo("alice");
    }

    @Test
    void whatSrunWouldIgnoreIsRefused() {
        environment.putAll(Map.of("SLURM_JOB_ID", "7", "SLURM_JOB_NODELIST", "n[1-2]", "SLURM_TASKS_PER_NODE", "1,1"));
        assertThatThrownBy(() -> layout("-hosts N1,n2 p")).hasMessage("Slurm spells N1 as n1");
        assertThatThrownBy(() -> layout("-hosts bob@n1 p")).hasMessageStartingWith("srun cannot log in to n1 as bob");
        environment.put("SLURM_HET_SIZE", "2");
        assertThatThrownBy(() -> layout("p")).hasMessageStartingWith("this Slurm job is heterogeneous");
    }

    @Test
    void theShapeFollowsTheNodeCountUnlessItIsForced() throws UsageException {
        assertThat(cluster("--tree-crossover 2,3 -hosts n[1-3] p").shape()).isEqualTo(Shape.KARY);
        assertThat(cluster("--tree-crossover 2,3 -hosts n[1-4] p").shape()).isEqualTo(Shape.BINOMIAL);
        assertThat(cluster("--tree kary:3 -hosts a p").shape()).isEqualTo(new Shape(3));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            a~~b:x                  | hosts:3: the count after ':' needs a whole number
            a:0                     | hosts:1: the count after ':' needs a whole number from 1
            a~b 4                   | hosts:2: '4' after a host is not understood
            a slot=2                | hosts:1: unknown keyword 'slot'
            a:2 slots=3             | hosts:1: the host has two counts
            a slots=3 max_slots=2   | hosts:1: 3 slots are more than max_slots=2
            -oProxyCommand          | hosts:1: '-oProxyCommand' is not the name of a host
            a;b                     | hosts:1: 'a;b' is not the name of a host
            n[3-1]                  | hosts:1: the range in 'n[3-1]' runs backwards
            n[1-2                   | hosts:1: a '[' is not closed
            n[1-999999999999]       | hosts:1: 'n[1-999999999999]' names more than the limit of 65536
            n[1-300]m[1-300]        | hosts:1: 'n[1-300]m[1-300]' names more than the limit of 65536
            n[1-40000]~m[1-40000]   | hosts:2: more hosts than the limit of 65536
            n[1-20000]              | 20000 hosts are more than the limit of 16384
            n[1-2000]:1000          | 2000000 ranks are more than the limit of 1048576
            "# nothing"             | 'hosts' names no host
            a slots=0               | no host has a slot
            """)
    void aMistakeNamesItsFileAndLine(String content, String message) {
        file = content.replace('~', '\n');
        assertThatThrownBy(() -> layout("-f hosts p"))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith(message);
    }
}
