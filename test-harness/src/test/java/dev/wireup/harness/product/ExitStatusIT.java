package dev.wireup.harness.product;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExitStatusIT extends ProductFixture {
    /** Rank 0 waits in a fence, while rank 1 does what the test says. */
    private Result besideAWaitingRank(String script) throws Exception {
        write("culprit", script);
        return run("mpiexec bash -c 'init; pmi barrier_in' : bash culprit");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            exit 5                                   | 5   | exited with status 5
            exit 143                                 | 143 | exited with status 143
            kill -TERM $$                            | 143 | was killed by signal 15 (SIGTERM)
            exit 0                                   | 1   | exited while other ranks were waiting for it in a fence
            init                                     | 1   | exited without calling MPI_Finalize
            init; pmi finalize; sleep 100            | 1   | finalized while other ranks were waiting for it in a fence
            exec {PMI_FD}>&-; sleep 100              | 1   | closed its PMI socket while other ranks were waiting
            init; exec {PMI_FD}>&-; sleep 0.3; exit 6| 6   | exited with status 6
            init; pmi abort exitcode=256             | 1   | aborted with code 256
            echo cmd=abort exitcode=9 >&$PMI_FD      | 9   | aborted with code 9
            echo hello >&$PMI_FD; sleep 100          | 1   | broke PMI-1's framing
            printf cmd=%300000s x >&$PMI_FD; sleep 99| 1   | sent a PMI request whose length exceeds the limit of 262144
            """)
    void theCulpritIsNamedAndTheRankThatWeKillIsNot(String script, int status, String what) throws Exception {
        besideAWaitingRank(script).failed(status, "rank 1 on HOST " + what);
    }

    @Test
    @Tag("smoke")
    void theFirstFailureWinsOverOneThatItsCleanUpCauses() throws Exception {
        run("mpiexec sh -c 'trap \"exit 9\" TERM; touch armed; sleep 100 & wait'"
                        + " : sh -c 'until [ -e armed ]; do sleep 0.01; done; exit 4'")
                .failed(4, "rank 1 on HOST exited with status 4");
    }

    @Test
    void plainProgramsMayEndAtDifferentTimesAndCloseTheirSocket() throws Exception {
        run("mpiexec bash -c 'exec {PMI_FD}>&-; touch gone' : sh -c 'until [ -e gone ]; do sleep 0.1; done; echo last'")
                .printed("last");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            absent            | 127 | cannot start absent: No such file or directory
            ./absent          | 127 | cannot start ./absent: No such file or directory
            ./orphaned        | 127 | cannot start ./orphaned: the interpreter that it names is missing
            ./text            | 126 | cannot start ./text: Permission denied
            text              | 126 | cannot start text: Permission denied
            ./tmp             | 126 | cannot start ./tmp: Permission denied
            ./binary          | 126 | cannot start ./binary: Exec format error
            -wdir absent true | 1   | cannot change to absent: No such file or directory
            """)
    @Tag("native")
    void aProgramThatCannotStartFailsAsInAShell(String program, int status, String what) throws Exception {
        write("text", "true");
        write("binary", "\u007fELF\0\0");
        write("orphaned", "#!/no/such/shell\n");

        run("chmod +x binary orphaned; mpiexec sleep 100 : " + program).failed(status, "rank 1 on HOST " + what);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpiexec --timeout 0.5", "MPIEXEC_TIMEOUT=0.5 mpiexec"})
    void aTimeoutIs124EvenIfTheRanksThenExitCleanly(String launcher) throws Exception {
        run(launcher + " sh -c 'trap \"exit 0\" TERM; sleep 100 & wait'")
                .failed(124, "the job timed out after 0.5 s; rank 0 on HOST was still running");
    }
}
