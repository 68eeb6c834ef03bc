package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** LSF, PBS and Grid Engine, as played by the stand-ins in {@code sh/stand-ins}. No real one of them runs here. */
class BatchStandInsIT extends ProductFixture {
    private static final String COOKIE = "6B8C4F9D774B0AA5174EAAFB6E2CC14F";

    /** An allocation of this machine, a and b, in which only this program of the system is installed. */
    private static String allocation(String program) {
        String variables = switch (program) {
            case "blaunch" -> "export LSB_JOBID=7 LSB_MCPU_HOSTS='localhost 1 a 2 b 1 '";
            case "qrsh" ->
                "printf '%s all.q@x UNDEFINED\\n' 'localhost 1' 'a 2' 'b 1' >nodes;"
                        + " export SGE_ROOT=$PWD JOB_ID=7 PE_HOSTFILE=$PWD/nodes";
            default ->
                "printf '%s\\n' localhost a a b >nodes; export PBS_JOBID=7 PBS_NODEFILE=$PWD/nodes PBS_JOBCOOKIE="
                        + COOKIE;
        };
        return "mkdir bin; cp " + TOOLS + "/stand-ins/pbs_tmrsh .; cp " + TOOLS + "/stand-ins/" + program
                + " bin; PATH=$PWD/bin:$PATH; " + variables + "; ";
    }

    @ParameterizedTest
    @ValueSource(strings = {"blaunch", "qrsh", "pbs_tmrsh", "pbsdsh"})
    void theSystemsProgramStartsTheDaemonsOfTheOtherHosts(String program) throws Exception {
        run(allocation(program) + "CUDA_VISIBLE_DEVICES=own mpiexec -iface lo --tree kary:1 -l"
                        + " bash -c 'init; pmi barrier_in; pmi finalize; echo $CUDA_VISIBLE_DEVICES ${#PBS_JOBCOOKIE}'")
                .printed(Stream.of("[0] own", "[1] gpu-of-a", "[2] gpu-of-a", "[3] gpu-of-b")
                        .map(line -> line + (program.startsWith("pbs") ? " 32" : " 0"))
                        .toArray(String[]::new));

        assertThat(Files.readAllLines(folder.resolve("tasks"))).containsExactlyInAnyOrder("a", "b");
        if (program.startsWith("pbs")) {
            assertThat(folder.resolve("commands")).content().doesNotContain(COOKIE);
        }
    }

    @Test
    void aRefusalOfTheSystemIsQuoted() throws Exception {
        write("blaunch", "#!/bin/sh\necho no task may start >&2; exit 255");
        run(allocation("blaunch") + "chmod +x blaunch; mpiexec -iface lo -launcher-exec ./blaunch -hosts b true")
                .failed(1, "cannot start the daemon on b: no task may start (blaunch exited with status 255)");
    }
}
