package dev.wireup.harness.product;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the packaged product from bash, as a user does, in a folder of the test's own. After every test no process and
 * no temporary file may be left.
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("product")
public abstract class ProductFixture {
    public static final Path CHECKOUT = Path.of(System.getProperty("wireup.root"));
    public static final Path PRODUCT = Path.of(System.getProperty("wireup.product"));

    static final Path TOOLS = CHECKOUT.resolve("test-harness/src/test/sh");

    /** Lets a rank that is a bash script speak PMI-1. */
    private static final String PMI_FUNCTIONS = """
            pmi() { echo "cmd=$*" >&"$PMI_FD"; read -r -u "$PMI_FD" REPLY; }
            init() { pmi init pmi_version=1 pmi_subversion=1; }
            export -f pmi init
            """;

    static {
        // Another test may be keeping the cores busy.
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
    }

    @TempDir
    protected Path folder;

    /** The script's last command should be {@code exec mpiexec} if the test signals it. */
    protected Running start(String script) throws IOException {
        Path temporary = Files.createDirectories(folder.resolve("tmp"));
        Path stderr = Files.createTempFile(folder, "stderr", "");
        var command = new ProcessBuilder("env", "--default-signal", "setsid", "bash", "-c", PMI_FUNCTIONS + script);
        command.environment().put("PATH", PRODUCT + "/compat:" + PRODUCT + "/bin:" + System.getenv("PATH"));
        command.environment().put("TMPDIR", temporary.toString());
        // Programs such as script start this shell, and sh would drop the functions above.
        command.environment().put("SHELL", "/bin/bash");
        command.environment().remove("PYTHONUNBUFFERED");
        command.environment().remove("XDG_CACHE_HOME");
        // Even the launcher's JVM keeps HOME, so it marks every process of the test.
        command.environment().put("HOME", folder.toString());
        return new Running(
                command.directory(folder.toFile())
                        .redirectError(stderr.toFile())
                        .start(),
                stderr);
    }

    protected Result run(String script) throws Exception {
        return start(script).finish();
    }

    protected Path write(String name, String content) throws IOException {
        return Files.writeString(folder.resolve(name), content, ISO_8859_1);
    }

    List<ProcessHandle> processes() {
        return ProcessHandle.allProcesses().filter(this::isOurs).toList();
    }

    @AfterEach
    void nothingIsLeftBehind() throws IOException {
        try {
            await().untilAsserted(() ->
                    assertThat(processes()).extracting(ProcessHandle::info).isEmpty());
        } finally {
            processes().forEach(ProcessHandle::destroyForcibly);
        }
        assertThat(Files.createDirectories(folder.resolve("tmp"))).isEmptyDirectory();
    }

    private boolean isOurs(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1)
                    .contains("HOME=" + folder + "\0");
        } catch (IOException endedOrAnothers) {
            return false;
        }
    }
}
