package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A real Slurm that loads the plugin, with no argument and not as its default. */
abstract class PluginFixture extends SlurmFixture {
    static final String SRUN = "srun -Q --wireup ";

    @BeforeEach
    void loadThePlugin() throws Exception {
        slurm.loadPlugin("");
        slurm.configure();
    }

    @AfterEach
    void noJvmIsLeft() {
        await().untilAsserted(() -> assertThat(slurm.jvms()).isEmpty());
    }
}
