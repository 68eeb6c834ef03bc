package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job ends when it should, even if its JVM has been stopped. */
class StoppedJvmIT extends PoolFixture {
    private static final String RANKS = " sh -c 'trap \"echo saved; exit\" TERM; echo ready; sleep 100 & wait'";

    private Running startJob(boolean inPool, String options) throws Exception {
        if (inPool) {
            startPool("");
        }
        return start((inPool ? pooled : "") + "exec mpiexec --pmi pmi " + options + RANKS)
                .awaitReady(1);
    }

    private long jvm() {
        return processes().stream()
                .filter(each -> each.info().command().orElse("").endsWith("/java"))
                .findAny()
                .orElseThrow()
                .pid();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itIsContinuedForTheTimeout(boolean inPool) throws Exception {
        Result result = startJob(inPool, "--timeout 2").signal("STOP", jvm()).finish();

        assertThat(result.failed(124, "the job timed out after 2 s").lines()).containsExactly("saved");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("native")
    void itIsContinuedForASignal(boolean inPool) throws Exception {
        Result result =
                startJob(inPool, "").signal("STOP", jvm()).signal("TERM").finish();

        assertThat(result.failed(143, "the job on HOST was ended by SIGTERM").lines())
                .containsExactly("saved");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theJobIsKilledIfADebuggerHoldsIt(boolean inPool) throws Exception {
        Needs.root();
        Running job = startJob(inPool, "");
        Running debugger = start("exec gdb -q -nx -readnever -ex 'echo ready\\n' -p " + jvm())
                .awaitReady(1);

        job.signal("TERM").finishUnread().failed(143, "the job was sent a signal to end, and was killed because the ");

        assertThat(sleepers()).isEmpty();
        debugger.finish();
    }
}
