package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.StringJoiner;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The machine's GPUs 0 and 1 are beside its second socket, and 2 and 3 beside its first. */
class GpuTest extends ParserFixture {
    @TempDir
    Path root;

    @BeforeEach
    void makeAMachineWithFourGpus() throws IOException {
        Machines.plain(root);
        device("0000:01:00.0", "0x1a03", "0x030000", "0-3");
        device("0000:02:00.0", "0x10de", "0x068000", "0-3");
        for (int gpu = 0; gpu < 4; gpu++) {
            String address = "0000:1" + gpu + ":00.0";
            device(address, "0x10de", "0x030200", gpu < 2 ? "4-7" : "0-3");
            Machines.put(
                    root.resolve("proc/driver/nvidia/gpus/" + address + "/information"),
                    "GPU UUID: \t GPU-" + gpu + "abc-def\nDevice Minor: \t " + (3 - gpu));
            Machines.put(root.resolve("dev/nvidia" + (3 - gpu)), "");
        }
        topology = Machines.within(root, "0-7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 4 -gpus-per-proc 1                                             | 0 1 2 3
            -n 2 -gpus-per-proc 2                                             | 0,1 2,3
            -n 4 -gpus-per-proc 1 -bind-to socket                             | 2 0 3 1
            -n 2 -gpus-per-proc 2 --map-by socket                             | 2,3 0,1
            -n 4 -gpus-per-proc 1 -bind-to user:0,1,2,4                       | 2 3 1 0
            -n 1 -gpus-per-proc 3 -bind-to core                               | 2,3,0
            -n 6 -gpus-per-proc 1 -bind-to socket --oversubscribe             | 2 0 3 1 2 0
            -n 4 -gpus-per-proc 2 -bind-to user:0 --oversubscribe             | 2,3 2,3 0,1 0,1
            -n 2 -gpus-per-proc 1 --like intel                                | 2 0
            CUDA_VISIBLE_DEVICES=3,1 -n 2 -gpus-per-proc 1                    | 3 1
            CUDA_VISIBLE_DEVICES=1,3 -n 2 -gpus-per-proc 1 -bind-to socket    | 3 1
            -x CUDA_VISIBLE_DEVICES=GPU-0a,GPU-2a -gpus-per-proc 1 -bind-to core | GPU-2a
            ROCR_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=2 -gpus-per-proc 1    | 2
            -n 2 -bind-to gpu:2                                               | 0,1 2,3
            -n 2 -bind-to gpu2                                                | 2 2
            -n 5 -bind-to gpu:overload-allowed                                | 0 1 2 3 0
            -gpus-per-proc 0                                                  | ''
            -gpus-per-proc auto                                               | null
            """)
    void eachRankGetsTheNearestFreeGpus(String options, String expected) throws Exception {
        assertThat(valuesOf("CUDA_VISIBLE_DEVICES", options)).isEqualTo(expected);
    }

    @Test
    void aRankThatIsBoundToAGpuRunsBesideIt() throws Exception {
        assertThat(cpus("-n 3 -bind-to gpu p")).isEqualTo("4-7 4-7 0-3");
        assertThat(valuesOf("CUDA_DEVICE_ORDER", "-bind-to gpu")).isEqualTo("PCI_BUS_ID");
        assertThat(valuesOf("CUDA_DEVICE_ORDER", "CUDA_VISIBLE_DEVICES=1 -bind-to gpu"))
                .isEqualTo("null");
    }

    @Test
    void aGpuWhoseDeviceIsWithheldIsNotCounted() throws Exception {
        Files.delete(root.resolve("dev/nvidia3"));
        assertThat(cpus("-n 3 -bind-to gpu p")).isEqualTo("4-7 0-3 0-3");
    }

    @Test
    void aSpawnedRankTakesAGpuThatNoRunningRankHas() throws Exception {
        Binder parents = binder("-n 3 -gpus-per-proc 1 p");
        parents.release(1);
        Binder children = binder("-n 2 -gpus-per-proc 1 p", parents);
        assertThat(List.of(children.describe(0), children.describe(1)))
                .containsExactly("is not bound, with GPU 1", "is not bound, with GPU 3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0x1002 | 0x120000 | ROCR_VISIBLE_DEVICES | -n 2                                               | 0 1
            0x1002 | 0x038000 | ROCR_VISIBLE_DEVICES | HIP_VISIBLE_DEVICES=1                              | 1
            0x1002 | 0x038000 | CUDA_VISIBLE_DEVICES | ROCR_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=1      | null
            0x8086 | 0x038000 | ZE_AFFINITY_MASK     | ZE_AFFINITY_MASK=1.0,1.1 -n 2                      | 1.0 1.1
            0x8086 | 0x030000 | CUDA_VISIBLE_DEVICES | CUDA_VISIBLE_DEVICES=4,5 -n 2                      | 4 5
            0x1a03 | 0x030000 | ROCR_VISIBLE_DEVICES | ROCR_VISIBLE_DEVICES=6,7 -n 2                      | 6 7
            0x1a03 | 0x030000 | ZE_AFFINITY_MASK     | ZE_AFFINITY_MASK=6,7 -n 2                          | 6 7
            """)
    void theVariableIsTheVendors(String vendor, String kind, String variable, String options, String expected)
            throws Exception {
        root = root.resolve("other");
        device("0000:10:00.0", vendor, kind, "0-7");
        device("0000:11:00.0", vendor, kind, "0-7");
        topology = Machines.within(root, "0-7");
        assertThat(valuesOf(variable, options + " -gpus-per-proc 1")).isEqualTo(expected);
    }

    @Test
    void hwlocsFileNamesTheGpusAndWhereTheyAre() throws Exception {
        file = """
                <?xml version="1.0"?>\r
                <!DOCTYPE topology SYSTEM "hwloc2.dtd">
                <topology version="2.0"><object type="Machine" cpuset="0x00000001,,0x00000001">
                  <object type="Package" cpuset="0x00000001"><object type="PU" cpuset="0x00000001"/></object>
                  <object type="Package" cpuset="0x00000001,,0x0">
                    <object type="PU" cpuset="0x00000001,,0x0"/>
                    <object type="Bridge">
                      <object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1"/>
                    </object>
                  </object>
                </object></topology>
                """;
        assertThat(command("HWLOC_XMLFILE=f --do-not-launch -bind-to gpu p"))
                .isEqualTo(new Command.Print("rank 0 on here is bound to CPU 64, with GPU 0\n"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            -n 5 -gpus-per-proc 1 | cannot give 5 ranks 1 GPU each: the job may use 4 GPUs; --over
            -gpus-per-proc 5 --oversubscribe               | cannot give 1 rank 5 GPUs each: the job may use 4 GPUs
            CUDA_VISIBLE_DEVICES=2 -n 2 -bind-to gpu | cannot give 2 ranks 1 GPU each: CUDA_VISIBLE_DEVICES lists 1 GPU;
            CUDA_VISIBLE_DEVICES= -bind-to gpu | cannot give 1 rank 1 GPU each: CUDA_VISIBLE_DEVICES lists 0 GPUs
            CUDA_VISIBLE_DEVICES=NoDevFiles -bind-to gpu | cannot give 1 rank 1 GPU each: CUDA_VISIBLE_DEVICES lists 0
            -bind-to gpu4                                  | cannot bind to gpu4: the job may use 4 GPUs
            -bind-to gpu:2 -gpus-per-proc 1                | -bind-to 'gpu:2' contradicts -gpus-per-proc 1
            -bind-to gpu -map-by socket | -bind-to 'gpu' beside a policy for other parts is not supported
            -gpus-per-proc many                            | -gpus-per-proc needs a whole number
            """)
    void tooFewGpusAreAnError(String options, String message) {
        assertThatThrownBy(() -> binder(options + " p")).hasMessageStartingWith(message);
    }

    private String valuesOf(String variable, String options) throws Exception {
        Binder binder = binder(options + " p");
        LaunchSpec launch = job(options + " p").launch();
        var values = new StringJoiner(" ");
        for (int local = 0; local < launch.size(); local++) {
            var environment = new HashMap<>(launch.environment());
            binder.addGpus(local, environment);
            values.add(environment.get(variable));
        }
        return values.toString();
    }

    private void device(String address, String vendor, String kind, String cpus) throws IOException {
        Path device = root.resolve("sys/bus/pci/devices/" + address);
        Machines.put(device.resolve("vendor"), vendor);
        Machines.put(device.resolve("class"), kind);
        Machines.put(device.resolve("local_cpulist"), cpus);
    }
}
