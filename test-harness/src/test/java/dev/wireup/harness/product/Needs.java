package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** What a test needs of the machine. A user who lacks it sees the test skipped; CI sees it fail. */
final class Needs {
    private Needs() {}

    static void root() {
        require(System.getProperty("user.name").equals("root"), "root");
    }

    /** A conda-forge environment that {@code scripts/test} installs. */
    static Path conda(String name) {
        Path prefix = Path.of(System.getenv().getOrDefault("WIREUP_MPI_DIR", "/nonexistent"), name);
        require(Files.exists(prefix.resolve(".complete")), name + ", which scripts/test installs with micromamba");
        return prefix;
    }

    private static void require(boolean met, String what) {
        if (System.getenv("CI") != null) {
            assertThat(met).as("CI has " + what).isTrue();
        }
        assumeTrue(met, "needs " + what);
    }
}
