package dev.wireup.harness.product;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** A real Slurm of four nodes, n1 to n4, for the tests of one class. */
@Tag("slurm")
abstract class SlurmFixture extends MpiFixture {
    @AutoClose("stop")
    static Slurm slurm;

    @BeforeAll
    static void startSlurm() throws Exception {
        slurm = new Slurm(4);
    }

    @Override
    protected Running start(String script) throws IOException {
        return super.start("export SLURM_CONF=" + slurm.configuration() + "; " + script);
    }

    @AfterEach
    void everyNodeIsIdleAgain() {
        await().atMost(Duration.ofSeconds(30))
                .pollInSameThread()
                .untilAsserted(() -> run("sinfo -h -o '%T %D'").printed("idle 4"));
    }
}
