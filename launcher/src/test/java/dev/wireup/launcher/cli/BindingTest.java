package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BindingTest extends ParserFixture {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 2                                                     | - -
            -n 2 --map-by slot                                       | - -
            -n 2 --map-by ppr:2:node --use-hwthread-cpus             | - -
            -n 2 --map-by socket:PE=2 --bind-to none                 | - -
            -n 10 -bind-to core                                      | 0 1 2 3 4 5 6 7 0 1
            -n 3 --bind-to core:overload-allowed,if-supported        | 0 1 2
            -n 3 --bind-to socket                                    | 0-3 4-7 0-3
            -n 3 --map-by package                                    | 0-3 4-7 0-3
            -n 3 --map-by l3cache                                    | 0-3 4-7 0-3
            -n 5 --map-by ppr:8:node --bind-to numa                  | 0-1 2-3 4-5 6-7 0-1
            -n 9 --map-by socket --rank-by fill                      | 0-3 0-3 0-3 0-3 0-3 4-7 4-7 4-7 4-7
            -n 2 --prtemca mapby numa --prtemca bindto core          | 0 2
            -n 3 --map-by core                                       | 0 1 2
            -n 9 --map-by core:OVERSUBSCRIBE                         | - - - - - - - - -
            -n 4 --map-by socket --bind-to core                      | 0 4 1 5
            -n 4 --bysocket --bind-to-core                           | 0 4 1 5
            -n 5 --map-by numa --bind-to core                        | 0 2 4 6 1
            -n 5 --map-by core --bind-to socket                      | 0-3 0-3 0-3 0-3 4-7
            -n 3 --map-by socket --bind-to numa                      | 0-1 4-5 2-3
            -n 4 --map-by socket --bind-to core --rank-by core       | 0 1 4 5
            -n 4 --map-by socket --bind-to core --rank-by fill       | 0 1 4 5
            -n 4 -map-by socket -bind-to socket -rank-by core        | 0-3 0-3 4-7 4-7
            -n 6 --map-by core --rank-by socket                      | 0 4 1 5 2 3
            -n 4 --map-by socket:PE=2                                | 0-1 4-5 2-3 6-7
            -n 3 --map-by slot:pe=2                                  | 0-1 2-3 4-5
            -n 2 --map-by core:PE=3 --bind-to core                   | 0-2 3-5
            -n 2 --cpus-per-rank 4                                   | 0-3 4-7
            -n 3 --map-by node:PE=3,OVERSUBSCRIBE                    | 0-2 3-5 0-2
            -n 1 --map-by slot:PE=9 --bind-to core:overload-allowed  | 0-7
            --map-by ppr:2:socket                                    | 0-3 0-3 4-7 4-7
            -npersocket 2 --bind-to core                             | 0 1 4 5
            --map-by ppr:2:socket:PE=2                               | 0-1 2-3 4-5 6-7
            --map-by ppr:2:socket:PE=2 --rank-by socket              | 0-1 4-5 2-3 6-7
            -n 3 --map-by ppr:1:numa                                 | 0-1 2-3 4-5
            -n 3 -bind-to core:2                                     | 0-1 2-3 4-5
            -n 5 -bind-to core -map-by core:2                        | 0 2 4 6 1
            -n 3 -bind-to user:0+2,4-6                               | 0,2 4-6 0,2
            -n 2 --bind-to l2cache:if-supported                      | - -
            -n 2 -mca hwloc_base_binding_policy socket               | 0-3 4-7
            HYDRA_BINDING=socket -n 2 -bind-to core                  | 0 1
            PRTE_MCA_rmaps_default_mapping_policy=numa -n 2          | 0-1 2-3
            """)
    void ranksGetTheirCoresOnTwoSockets(String options, String expected) throws Exception {
        assertThat(cpus(options + " p")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0-15      | -n 2 -bind-to core                              | 0,8 1,9
            0-15      | -n 3 -bind-to hwthread                          | 0 8 1
            0-15      | -n 3 -bind-to rr                                | 0 1 2
            0-15      | -n 3 -bind-to hwthread -map-by core             | 0 1 2
            0-15      | -n 3 -bind-to core -map-by hwthread             | 0,8 0,8 1,9
            0-15      | -n 2 --map-by socket:PE=2                       | 0-1,8-9 4-5,12-13
            0-15      | -n 2 --map-by socket:PE=3 --use-hwthread-cpus   | 0-1,8 4-5,12
            0-15      | -n 2 --map-by slot:PE=2:HWTCPUS                 | 0,8 1,9
            0-1,8-9   | --use-hwthread-cpus --bind-to hwthread          | 0 8 1 9
            1-2,7,9   | -n 4 -bind-to core                              | 1,9 2 7 1,9
            0-2,4     | -n 4 --map-by socket --bind-to core             | 0 4 1 2
            4-7       | -npersocket 2                                   | 4-7 4-7
            """)
    void threadsAndTheCpuSetCount(String allowed, String options, String expected) throws Exception {
        topology = Machines.within(folder.resolve("threaded"), allowed);
        assertThat(cpus(options + " p")).isEqualTo(expected);
    }

    @Test
    void neighboursAreFoundWhateverTheKernelCallsThem() throws Exception {
        topology = Machines.within(folder.resolve("interleaved"), "0-7");
        assertThat(cpus("-n 2 --map-by slot:PE=4 p")).isEqualTo("0,2,4,6 1,3,5,7");
    }

    @Test
    void aHiddenTopologyIsOneSocketOfPlainCores() throws Exception {
        topology = Machines.within(folder.resolve("nothing"), "2-3");
        assertThat(cpus("-n 2 --bind-to core p")).isEqualTo("2 3");
        assertThat(cpus("-n 2 --bind-to numa p")).isEqualTo("2-3 2-3");
    }

    @Test
    void spawnedRanksGoOnWhereTheOthersStopped() throws Exception {
        Binder binder = binder("--map-by socket:PE=2 p", binder("-n 3 --map-by socket:PE=2 p"));
        assertThat(binder.describe(0)).isEqualTo("is bound to CPUs 6-7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "p",
                "--map-by ppr:2:socket:PE=2 --rank-by numa --display map p",
                "-bind-to user:1+3,2 p",
                "--map-by pe-list=2,1:ordered -membind bind:0 -gpus-per-proc 2 p",
                "I_MPI_PIN_DOMAIN=2:scatter I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=1 p",
                "I_MPI_PIN_PROCESSOR_LIST=all:grain=2,shift=half p",
                "HWLOC_XMLFILE=x -bind-to gpu1 p"
            })
    void aBindingReachesADaemonWhole(String line) throws Exception {
        Binding binding = job(line).launch().binding();
        var out = new PayloadWriter();
        binding.writeTo(out);
        assertThat(Binding.read(new PayloadReader(out.toBytes())))
                .usingRecursiveComparison()
                .isEqualTo(binding);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            -n 3 --map-by slot:PE=3             | cannot bind 3 ranks to 3 cores each: the job may use 8 cores;
            --map-by socket:PE=5                | cannot bind 1 rank to 5 cores each: the job may use 8 cores in 2
            -n 9 --bind-to core:no-overload     | cannot bind 9 ranks to 1 core each
            --bind-to l2cache                   | cannot bind: the kernel describes no l2cache
            --map-by ppr:1:l2cache              | cannot place ranks: the kernel describes no l2cache
            -bind-to user:7-8                   | -bind-to names CPUs 7-8, but the job may use only CPUs 0-7
            -bind-to user:3-1                   | -bind-to user needs a whole number from 3
            --map-by slot:PE=2 --bind-to numa   | PE=2 binds each rank to cores or hwthreads, which --bind-to 'numa'
            --map-by slot:PE=0                  | --map-by PE needs a whole number from 1
            --map-by ppr:2                      | --map-by needs hwthread, core
            --map-by ppr:x:node                 | --map-by ppr needs a whole number
            --map-by=                           | --map-by needs hwthread, core
            --map-by rankfile                   | --map-by needs rankfile:FILE=NAME
            --map-by node:NOLOCAL               | NOLOCAL leaves no host
            --map-by node:2                     | '2' in --map-by 'node:2' is not supported
            -bind-to ib                         | -bind-to needs none, hwthread
            --bind-to core:PE=2                 | --bind-to 'core:PE=2' is not supported; give that number to --map-by
            --bind-to core a : --bind-to numa   | a different --bind-to for each program is not supported
            HYDRA_BINDING=ib                    | HYDRA_BINDING needs none
            """)
    void whatCannotBeDoneIsNamed(String options, String message) {
        assertThatThrownBy(() -> cpus(options + " p")).hasMessageStartingWith(message);
    }
}
