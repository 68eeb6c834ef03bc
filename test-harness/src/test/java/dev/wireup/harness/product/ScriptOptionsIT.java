package dev.wireup.harness.product;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Options that job scripts for other launchers use, about signals, variables, streams and files. */
class ScriptOptionsIT extends ProductFixture {
    private static final String TWO_HOSTS = "-launcher fork -hosts a,b";

    @ParameterizedTest
    @ValueSource(strings = {"-n 2", TWO_HOSTS})
    void listedSignalsReachTheRanksAndTheJobGoesOn(String hosts) throws Exception {
        write("rank", "trap 'echo ready' XCPU; trap exit ALRM; echo ready; while :; do read -t 0.05 -u $PMI_FD; done");
        start("exec mpiexec --forward-signals SIGXCPU " + hosts + " bash rank")
                .awaitReady(2)
                .signal("XCPU")
                .awaitReady(2)
                .signal("ALRM")
                .finish()
                .printed();
    }
}
