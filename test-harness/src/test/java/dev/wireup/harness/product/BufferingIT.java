package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a rank has printed arrives in whole lines, even if it crashes. */
class BufferingIT extends MpiFixture {
    private static final List<String> STEPS = IntStream.range(0, 1000)
            .mapToObj(line -> "rank " + line / 500 + " step " + line % 500)
            .toList();

    private void assertAllStepsAndTheCrash(String command) throws Exception {
        Result result = run(command + " >log; status=$?; cat log; exit $status").failed(139, "rank 1 on ");
        assertThat(result.lines()).containsExactlyInAnyOrderElementsOf(STEPS);
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void openMpiAndPythonAreLineBuffered(Mpi mpi) throws Exception {
        String mpiexec = build(mpi) + "mpiexec -n 2 ";
        write("steps.py", """
                import os, signal
                from mpi4py.MPI import COMM_WORLD as world
                for step in range(500):
                    print('rank', world.rank, 'step', step)
                world.Barrier()
                if world.rank == 1:
                    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
                    os.kill(os.getpid(), signal.SIGSEGV)
                world.Barrier()
                """);

        assertAllStepsAndTheCrash(mpiexec + "./app print");
        assertAllStepsAndTheCrash(mpiexec + "-launcher fork -hosts a,b ./app print");
        assertAllStepsAndTheCrash(mpiexec + "sh -c './app print; exit $?'");
        assertAllStepsAndTheCrash(mpiexec + mpi.python() + " steps.py");
        assertAllStepsAndTheCrash(mpiexec + "sh -c '" + mpi.python() + " steps.py; exit $?'");
    }

    @Test
    void aProgramThatLinksOpenMpiIsLineBufferedBeforeMpiInitAndKeepsEveryByte() throws Exception {
        write("early.c", """
                #include <mpi.h>
                #include <stdio.h>
                #include <unistd.h>
                int main(int argc, char **argv) {
                    for (int each; (each = getchar()) != EOF;) putchar(each);
                    puts("");
                    if (argc == 1) _exit(0);
                    return MPI_Init(&argc, &argv);
                }
                """);

        run(CC + "early.c -o early " + Mpi.OPEN_MPI_4.flags()
                        + " && head -c 1000000 /dev/urandom >bytes && mpiexec ./early <bytes >out"
                        + " && echo >>bytes && cmp bytes out")
                .printed();
    }

    @Test
    void pythonKeepsItsBufferSoThatASignalCannotCutAWriteShort() throws Exception {
        write("flood.py", """
            #!/usr/bin/python3
            import signal, sys
            signal.signal(signal.SIGALRM, lambda *ignored: None)
            signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
            sys.stdout.buffer.write(b'\\n' * 5000000)
            sys.stdout.flush()
            signal.setitimer(signal.ITIMER_REAL, 0)
            """);

        run("chmod +x flood.py; mpiexec ./flood.py | wc -c").printed("5000000");
    }

    @Test
    void aScriptsStdoutStaysAPipeSoThatItsToolsWriteTheirData() throws Exception {
        run("mpiexec sh -c 'echo packed | gzip' | gunzip").printed("packed");
    }

    @ParameterizedTest
    @CsvSource({"0, line|part", "1, line|", "2, ''"})
    @Tag("native")
    void theOptionChoosesForAnyProgram(int mode, String expected) throws Exception {
        write(
                "cut.c",
                "#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf(\"line\\n\");"
                        + " printf(\"part\"); _exit(0); }\n");
        write("cut.py", "import os\nprint('line')\nprint('part', end='')\nos._exit(0)\n");
        run(CC + "cut.c -o cut && " + CC + "cut.c -o open -Wl,--no-as-needed " + Mpi.OPEN_MPI_4.flags())
                .ok();

        for (String program :
                List.of("./cut", "./open", "/usr/bin/python3 cut.py", "-launcher fork -hosts a sh -c ./cut")) {
            assertThat(run("PYTHONUNBUFFERED=1 mpiexec --stream-buffering " + mode + " " + program)
                            .ok()
                            .stdout())
                    .as(program)
                    .isEqualTo(expected.replace('|', '\n'));
        }
    }

    @Test
    void anUnknownModeIsRefused() throws Exception {
        run("mpiexec --stream-buffering 3 true").failed(2, "--stream-buffering needs 0 (none), 1 (line) or 2 (full)");
    }

    @Test
    void whatARankPrintsCannotFailItsJob() throws Exception {
        assertThat(run("mpiexec -n 2 sh -c 'echo singletons will be started >&2'")
                        .status())
                .isZero();
    }
}
