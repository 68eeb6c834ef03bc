package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.binding.PartCounts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the comparison with the other launchers cannot show: our own defaults, files, uneven hosts and mistakes. */
class PlacementTest extends ParserFixture {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 2 -genv I_MPI_PIN_DOMAIN socket                          | 0-3,8-11 4-7,12-15
            I_MPI_PIN=1 -n 2                                            | 0-3,8-11 4-7,12-15
            I_MPI_PIN_RESPECT_CPUSET=0 -n 2                             | - -
            I_MPI_PIN_DOMAIN=socket -n 2 -bind-to none                  | - -
            I_MPI_PIN_DOMAIN=' OMP : Compact ' OMP_NUM_THREADS=2,4 -n 2 | 0,8 4,12
            I_MPI_PIN_DOMAIN=omp -n 2                                   | 0-15 0-15
            I_MPI_PIN_DOMAIN=4:platform I_MPI_PIN_ORDER=range -n 3      | 0-3 4-7 8-11
            I_MPI_PIN_DOMAIN=4:scatter I_MPI_PIN_ORDER=compact -n 2     | 0,2,4,6 1,3,5,7
            I_MPI_PIN_DOMAIN=5 -n 3                                     | 0-2,8-9 3-4,10-12 5-7,13-14
            I_MPI_PIN_DOMAIN=[3,C] -n 4                                 | 0-1 2-3 4-15 0-1
            I_MPI_PIN_PROCS=9,1 -n 3                                    | 9 1 9
            I_MPI_PIN_PROCESSOR_LIST=all -n 3                           | 0 8 1
            I_MPI_PIN_PROCESSOR_LIST=allsocks -n 3                      | 0 4 0
            I_MPI_PIN_PROCESSOR_LIST=allcores:map=scatter -n 4          | 0 4 2 6
            I_MPI_PIN_PROCESSOR_LIST=grain=2,shift=2 -n 5               | 0 1 4 5 2
            I_MPI_PIN_PROCESSOR_LIST=allcores:shift=socket -n 4         | 0 4 1 5
            I_MPI_PIN_PROCESSOR_LIST=allcores:grain=2,offset=1 -n 2     | 2 3
            -binding map=spread -n 2                                    | 0 4
            --cpu-set 2,5                                               | 2,5,10,13 2,5,10,13
            --cpu-set 2-5 -n 3 --map-by socket --bind-to core           | 2,10 4,12 3,11
            --cpu-list 5,2 --bind-to cpu-list:ordered                   | 5,13 2,10
            OMPI_MCA_mapby=pe-list=1 --cpu-set 2                        | 2,10
            PRTE_MCA_prte_hwloc_default_use_hwthread_cpus=1 --cpu-set 1 | 8
            --map-by core:DISPLAYDEVEL:DISPLAYTOPO                      | 0,8
            --bind-to :REPORT                                           | -
            --bind-to :overload-allowed --map-by socket:PE=2            | 0-1,8-9
            --map-by core:PE-LIST=6,7                                   | 6,14 7,15
            WIREUP_LIKE=OpenMPI -n 2                                    | 0,8 1,9
            WIREUP_LIKE=openmpi --like wireup                           | -
            --like auto -n 2                                            | - -
            """)
    void variablesAndListsBind(String options, String expected) throws Exception {
        topology = Machines.within(folder.resolve("threaded"), "0-15");
        assertThat(cpus(options + " p")).isEqualTo(expected);
    }

    @Test
    void pinningLeavesTheCallersCpusOnlyIfToldTo() throws Exception {
        topology = Machines.within(folder.resolve("plain"), "0-1");
        assertThat(cpus("--like intel p")).isEqualTo("0 1");
        assertThat(cpus("I_MPI_PIN_RESPECT_CPUSET=off --like intel -n 2 p")).isEqualTo("0-3 4-7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rank 0=a slot=1:0-1\nrank 1=b slot=3\nrank 2=a slot=0:*;1:3\nrank 3=a",
                "# mine\r\n\r\n RANK 3 = A\r\nrank\t2=a  Slot = 0:0-3, 1:3 # last\r\n"
                        + "rank 1=+n1 slot=3\r\nrank 0=a.lan slot=4,5\r\n"
            })
    void aRankfileAsPeopleSaveItPlacesEachRank(String content) throws Exception {
        file = content;
        assertThat(layout("-H a,b -rf f p")).isEqualTo("a=0,2-3 b=1");
        assertThat(cpus("-H a,b -mca orte_rankfile f p")).isEqualTo("4-5 0-3,7 0-7");
        assertThat(layout("-H a,b --map-by rankfile:file=F -n 1 p : -n 2 q")).isEqualTo("a=0,2 b=1");
    }

    @Test
    void aRankfileMayLetterItsPartsOrNameOnlyHosts() throws Exception {
        file = "rank 0=here slot=S1:C0-1\nrank 1=here slot=s0\nrank 2=here slot=S0:c3;S1\n";
        assertThat(cpus("-rf f p")).isEqualTo("4-5 0-3 3-7");
        file = "rank 0=here\nrank 1=here\n";
        assertThat(cpus("-rf f --bind-to core p")).isEqualTo("0 1");
    }

    @Test
    void optionsForTheLibraryReachIt() throws Exception {
        var program = job("a : --initial-errhandler MPI_ERRORS_RETURN -disable-hostname-propagation b")
                .launch()
                .programs()
                .get(0);
        assertThat(program.assigned()).containsEntry("OMPI_MCA_mpi_initial_errhandler", "mpi_errors_return");
        assertThat(program.withheld()).containsExactly("PMI_HOSTNAME");
    }

    @Test
    void hostsThatDifferGetRanksByWhatEachReports() throws Exception {
        file = "a\nb\nc slots=1\n";
        Map<String, PartCounts> reports = Map.of(
                "a", countsOf(Machines.within(folder.resolve("plain"), "0-2")),
                "b", countsOf(topology),
                "c", countsOf(topology));
        var layouts = new ArrayList<String>();
        for (String options :
                List.of("--like openmpi", "--like intel -n 4", "-npersocket 2", "--map-by numa:span -ppn 4")) {
            var run = (Command.Run) command(options + " -f f p");
            assertThat(run.job().cluster().awaitsReports()).isTrue();
            layouts.add(run.placer().place(reports).job().cluster().nodes().stream()
                    .map(node -> node.ranks().toString())
                    .collect(Collectors.joining(" ")));
        }
        assertThat(layouts).containsExactly("0-2 3-10 11", "0-2 3 ", "0-1 2-5 6-9", "0-1,10-11 2-5 6-9");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-H a,b --map-by socket",
                "-H a:2,b:2 --like intel",
                "-H a,b -npersocket 1 -launcher fork",
                "--like intel",
                "-H here,down -npersocket 1 -n 2"
            })
    void noHostIsAskedWithoutNeed(String options) throws Exception {
        assertThat(job(options + " p").cluster().awaitsReports()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-npersocket 4",
                "--use-hwthread-cpus",
                "-genv I_MPI_PERHOST allcores",
                "-mca orte_set_default_slots cores"
            })
    void aHostIsAskedOnlyIfTheJobNeedsIt(String options) throws Exception {
        file = "a\nb\nc\n";
        var run = (Command.Run) command(options + " -n 9 -f f p");
        assertThat(run.job().cluster().nodes())
                .extracting(node -> node.host().name())
                .containsExactly("a", "b");
        assertThat(layout(options + " -n 9 -f f p")).isEqualTo("a=0-7 b=8");

        PartCounts small = countsOf(Machines.within(folder.resolve("plain"), "0-3"));
        var again = run.placer().place(Map.of("a", small, "b", small));
        assertThat(again.job().cluster().awaitsReports()).isTrue();
        assertThat(again.job().cluster().nodes()).hasSize(3);
        assertThat(again.placer()
                        .place(Map.of("a", small, "b", small, "c", small))
                        .job()
                        .cluster()
                        .nodes())
                .extracting(node -> node.ranks().toString())
                .containsExactly("0-3", "4-7", "8");
    }

    @Test
    void parameterFilesGiveWayToEverythingElse(@TempDir Path home) throws Exception {
        files = (path, limit) -> Files.readString(home.resolve(path));
        Machines.put(
                home.resolve(".openmpi/mca-params.conf"),
                "# ours\r\nbtl = ^openib\r\nnonsense\r\norte_launch_agent=x\r\n"
                        + " hwloc_base_binding_policy =\t\"core\" # why\r");
        Machines.put(home.resolve(".prte/mca-params.conf"), "rmaps_default_mapping_policy=package\nbindto=numa");
        Machines.put(home.resolve("tuned"), "--mca rmaps_base_mapping_policy numa -x A = 'b c'\npml = ob1");
        String start = "HOME=" + home + " ";

        assertThat(cpus(start + "-n 2 p")).isEqualTo("0 4");
        assertThat(cpus(start + "-n 2 --tune tuned p")).isEqualTo("0 2");
        assertThat(cpus(start + "OMPI_MCA_rmaps_base_mapping_policy=core -n 2 --tune tuned p"))
                .isEqualTo("0 1");
        assertThat(cpus(start + "-n 2 -mca mca_base_envar_file_prefix " + home.resolve("tuned") + " p"))
                .isEqualTo("0 2");
        assertThat(cpus(start + "-n 2 --bind-to none p")).isEqualTo("- -");
        assertThat(cpus(start + "-n 2 --like hydra p")).isEqualTo("- -");
        assertThat(job("--tune tuned p").launch().programs().get(0).assigned())
                .containsAllEntriesOf(Map.of("A", "b c", "OMPI_MCA_pml", "ob1"));

        Machines.put(home.resolve(".prte/mca-params.conf"), "\nmapby = moon");
        assertThatThrownBy(() -> job(start + "p")).hasMessageContaining("mca-params.conf:2: mapby needs hwthread");
    }

    @Test
    void runtimeOptionsStandForOthers() throws Exception {
        assertThat(job("--runtime-options timeout=5,donotlaunch=false,error-nonzero-status,recoverable=0 p")
                        .timeout())
                .hasSeconds(5);
        assertThat(command("--rtos DONOTLAUNCH p")).isEqualTo(new Command.Print("rank 0 on here is not bound\n"));
    }

    @Test
    void aJobThatIsNotLaunchedIsPrinted() throws Exception {
        assertThat(((Command.Print) command("--do-not-launch --display map,allocation,topo,moon -H a:2,b,c -n 3"
                                + " --map-by node -bind-to socket -membind interleave:0-1 p"))
                        .text())
                .isEqualTo("""
                        --display cannot show 'moon', only map, bindings, allocation and topo
                        a has 2 slots, and rank 0
                        b has 1 slot, and rank 1
                        c has 1 slot, and rank 2
                        on here the job may use 2 sockets, 4 NUMA domains, 8 cores, 8 hwthreads
                        rank 0 on a is bound to CPUs 0-3, with memory interleaved on NUMA nodes 0-1
                        rank 1 on b is bound to CPUs 0-3, with memory interleaved on NUMA nodes 0-1
                        rank 2 on c is bound to CPUs 0-3, with memory interleaved on NUMA nodes 0-1
                        No host was asked, so each was taken to be like here. \
                        --display map with the program true asks them.
                        """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -H here:2,a,b --nolocal                     | a=0 b=1
            -H a:2,b:2,c:2 --max-vm-size 2              | a=0-1 b=2-3
            -H a:3,b,c:2 -order-nodes ascending         | b=0 c=1-2 a=3-5
            -H b:4,a,b -mca rmaps seq                   | b=0,2 a=1
            -H a --add-host b:2 -localhost 127.0.0.1    | a=0 b=1-2
            -add-host b -demux poll -novm               | here=0 b=1
            -hosts-group n[1-2]                         | n1=0 n2=1
            """)
    void hostsAreChosen(String options, String expected) throws Exception {
        assertThat(layout(options + " p")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            -rf f                          | rank 1=a slot=0              | 'f' has no line for rank 0
            -rf f                          | rank 0=a~rank 0=b            | f:2: rank 0 has a line already
            -rf f                          | a slots=2                    | f:1: a rankfile needs lines such as
            -rf f                          | rank 0=a slot=x              | f:1: slot needs a whole number
            -rf f | rank 0=a slot=2:0 | cannot bind to socket 2: the job may use 2 sockets
            -rf f | rank 0=a slot=1:4 | cannot bind to core 4 of a socket: the job may use 4
            -rf f -H b                     | rank 0=a                     | f:1: a is not one of the job's hosts
            -rf f -n 2                     | rank 0=a                     | -rf 'f' has no line for rank 1
            -rf f -ppn 2                   | rank 0=a                     | -rf 'f' names each rank's host, so the job
            -rf f -nolocal | rank 0=here~rank 1=a | -rf 'f' names a host that -nolocal leaves out
            --map-by seq:file=f -n 3       | a~b                          | --map-by 'seq:file=f' has no line for rank 2
            -rf f --map-by seq | rank 0=a | -rf 'f' contradicts --map-by 'seq'
            -rf f --map-by rankfile:file=g | rank 0=a | -rf 'f' contradicts --map-by
            -rf f --map-by slot:PE=2 | rank 0=a slot=0 | the rankfile's slots contradict PE
            --cpu-set 1 --map-by pe-list=2 | "" | --cpu-set '1' contradicts --map-by pe-list '2'
            --initial-errhandler retry | "" | --initial-errhandler needs fatal, abort or return
            -cpu-bind 2 -bind-to core | "" | -cpu-bind contradicts --bind-to
            -bind-to user:0 --map-by slot:PE=2 | "" | PE=2 contradicts -bind-to 'user:0'
            --map-by pe-list=1:ordered -bind-to none | "" | an ordered list of CPUs contradicts
            I_MPI_PIN=1 I_MPI_PIN_RESPECT_HCA=1 | "" | I_MPI_PIN_RESPECT_HCA '1' is not supported
            --rtos recoverable | "" | --rtos 'recoverable' is not supported
            --rtos error-nonzero-status=false | "" | --rtos 'error-nonzero-status=false' is not supported
            --tune f                       | -np 4                        | f:1: a line needs NAME = VALUE
            HWLOC_XMLFILE=f -bind-to core  | pack:2 core:2                | 'f' is not XML as lstopo writes it
            HWLOC_XMLFILE=f -bind-to core  | <a/>                         | 'f' describes no CPU
            --cpu-set 7-8                  | ""                           | cannot place ranks: cannot bind to core 8
            --bind-to cpu-list:ordered | "" | --bind-to 'cpu-list:ordered' needs a list of CPUs
            --map-by pe-list=1:ordered -n 2 | ""                          | here would get 2 ranks, but the ordered list
            -membind bind:5 | "" | cannot bind memory to NUMA node 5: the machine has
            -membind nexttouch             | ""                           | -membind 'nexttouch' is not supported
            -rankmap (vector,(1,1,1))      | ""                           | -rankmap's first host needs a whole number
            --like openmpi -n 9 | "" | here would get 9 ranks, but --like openmpi allows 8
            WIREUP_LIKE=cray               | ""                           | WIREUP_LIKE needs openmpi
            I_MPI_PIN_DOMAIN=moon          | ""                           | I_MPI_PIN_DOMAIN needs core, socket
            I_MPI_PIN_ORDER=any            | ""                           | I_MPI_PIN_ORDER needs bunch
            I_MPI_PIN_PROCESSOR_LIST=8 | "" | I_MPI_PIN_PROCESSOR_LIST names CPU 8, but the job
            I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=0-7 | ""                     | without CPUs 0-7 the job has none left
            I_MPI_PIN_DOMAIN=omp -env OMP_NUM_THREADS 2 a : | "" | I_MPI_PIN_DOMAIN=omp with a different OMP_NUM_THREADS
            """)
    void whatCannotBeObeyedIsNamed(String options, String lines, String message) {
        file = lines.replace('~', '\n');
        assertThatThrownBy(() -> binder(options + " p")).hasMessageStartingWith(message);
    }
}
