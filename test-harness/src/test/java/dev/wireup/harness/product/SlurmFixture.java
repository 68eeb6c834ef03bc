package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/** A real Slurm of four nodes, n1 to n4, for the tests of one class. */
abstract class SlurmFixture extends MpiFixture {
    private static Process slurm;
    static Path configuration;

    @BeforeAll
    static void startSlurm() throws IOException {
        Needs.root();
        // It stops when its stdin closes, so also if this JVM is killed.
        slurm = new ProcessBuilder(CHECKOUT + "/scripts/with-slurm", "4", "sh", "-c", "echo $SLURM_CONF; cat")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        configuration = Path.of(slurm.inputReader().readLine());
    }

    /**
     * Has srun load the plugin from a copy of the product, which an ordinary user can read wherever the checkout is.
     */
    static void loadPlugin(String arguments) throws Exception {
        if (!Files.exists(configuration.resolveSibling("wireup"))) {
            assertThat(new ProcessBuilder(
                                    "cp",
                                    "-a",
                                    PRODUCT.toString(),
                                    configuration.getParent().toString())
                            .start()
                            .waitFor())
                    .isZero();
        }
        Files.writeString(
                configuration.resolveSibling("plugstack.conf"),
                "required " + configuration.resolveSibling("wireup/lib/spank_wireup.so") + " " + arguments + "\n");
    }

    @AfterAll
    static void stopSlurm() throws Exception {
        if (slurm != null) {
            slurm.getOutputStream().close();
            assertThat(slurm.waitFor(1, TimeUnit.MINUTES)).isTrue();
        }
    }

    @Override
    Running start(String script) throws IOException {
        return super.start("export SLURM_CONF=" + configuration + "; " + script);
    }

    @AfterEach
    void everyNodeIsIdleAgain() {
        await().atMost(Duration.ofSeconds(30))
                .pollInSameThread()
                .untilAsserted(() -> run("sinfo -h -o '%T %D'").printed("idle 4"));
    }
}
