package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The bytes of format 1 of the pool's socket, at each end. A pool outlives an upgrade, so these never change: other
 * bytes need another number in the greeting, and cases of their own beside these.
 */
@Tag("smoke")
class PoolFormatIT extends PoolFixture {
    private static final String DESCRIBE = "wireup-pool 1 describe\0\0";
    private static final String STOP = "wireup-pool 1 stop\0\0";

    private Path socket;

    @BeforeEach
    void nameTheSocket() throws IOException {
        socket = Path.of("/tmp/wireup-pool-" + Files.getAttribute(folder, "unix:uid") + "-" + name);
    }

    @Test
    void aPoolAnswersAnotherVersion() throws Exception {
        startPool("-launcher fork -hosts a:2");
        String line = listed().replaceFirst("pid (\\d+), ", "$1 ");

        assertThat(RecordedPeer.ask(socket, DESCRIBE)).isEqualTo(line).matches("\\d+ Wireup [^\0\n]*\n");
        assertThat(RecordedPeer.ask(socket, "wireup-pool 2 describe\0\0")).isEqualTo("cnis of another version\0");
        assertThat(RecordedPeer.ask(socket, "wireup-pool 1 job wireup-build-0\0?unknown\0eNAME=VALUE\0\0"))
                .isEqualTo("cnis of another version\0d-launcher\0dfork\0d-hosts\0da:2\0");
        assertThat(RecordedPeer.ask(socket, STOP))
                .startsWith(line.split(" ", 2)[0] + " ")
                .matches("[^\0\n]*\n");

        await().until(() -> !Files.exists(socket));
    }

    @Test
    void aPoolOfAnotherVersionIsListedAndStopped() throws Exception {
        // No process has this pid, so the stop has nothing to wait for.
        var answers = Map.of(DESCRIBE, "999999999 any text\n", STOP, "999999999 other text\n");
        try (var pool = new RecordedPeer(socket, request -> answers.getOrDefault(request, ""))) {
            assertThat(listed()).isEqualTo("pid 999999999, any text\n");
            run("wireup pool stop --name " + name).printed();

            assertThat(pool.requests()).contains(DESCRIBE, STOP);
        }
    }

    @Test
    @Tag("native")
    void aJobThatIsSentColdShowsTheNoticeAndTakesThePoolsOptions() throws Exception {
        try (var pool = new RecordedPeer(socket, request -> "cnis resting\0d-launcher\0dfork\0d-hosts\0da:2\0")) {
            Result result = run("NAME=VALUE WIREUP_POOL=" + name + " mpiexec --pmi pmi echo ran");

            assertThat(result)
                    .isEqualTo(new Result(
                            0, "ran\nran\n", "wireup: the pool " + name + " is resting, so this job starts cold\n"));
            assertThat(pool.requests())
                    .filteredOn(request -> !request.isEmpty() && !request.equals(DESCRIBE))
                    .singleElement()
                    .asString()
                    .startsWith("wireup-pool 1 job wireup-build-")
                    .contains("\0eNAME=VALUE\0")
                    .endsWith("\0\0");
        }
    }

    @Test
    @Tag("native")
    void aJobThatIsTakenNeverStartsCold() throws Exception {
        try (var pool = new RecordedPeer(socket, request -> "y")) {
            run("WIREUP_POOL=" + name + " mpiexec --pmi pmi touch ran").failed(1, "the pool " + name + " has gone");

            assertThat(pool.requests()).isNotEmpty();
            assertThat(folder.resolve("ran")).doesNotExist();
        }
    }
}
