package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How a command ended. The streams have one char per byte. */
public record Result(int status, String stdout, String stderr) {
    public List<String> lines() {
        return stdout.lines().toList();
    }

    /** It succeeded and kept stderr empty. */
    public Result ok() {
        assertThat(stderr).isEmpty();
        assertThat(status).isZero();
        return this;
    }

    /** It succeeded with these lines, in any order. */
    public void printed(String... lines) {
        assertThat(ok().lines()).containsExactlyInAnyOrder(lines);
    }

    /** It failed with one message of ours, in which HOST stands for this machine's name. */
    Result failed(int expected, String messageStart) throws IOException {
        String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        assertThat(stderr.lines().filter(line -> line.startsWith("wireup: ")))
                .as(stderr)
                .singleElement()
                .asString()
                .startsWith("wireup: " + messageStart.replace("HOST", host));
        assertThat(stderr).doesNotContain("\tat ");
        assertThat(status).isEqualTo(expected);
        return this;
    }
}
