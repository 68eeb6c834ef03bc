package dev.wireup.harness.product;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A command that is still running. Its stdout is read only when a test asks, so a test is a paused reader. */
public final class Running {
    private final Process process;
    private final Path stderr;
    private final StringBuilder seen = new StringBuilder();

    Running(Process process, Path stderr) {
        this.process = process;
        this.stderr = stderr;
    }

    public Process process() {
        return process;
    }

    /** Reads stdout up to and including this text, and returns what it read. */
    String readUntil(String text) throws IOException {
        seen.setLength(0);
        while (seen.indexOf(text, Math.max(0, seen.length() - text.length())) < 0) {
            int each = process.getInputStream().read();
            assertThat(each).as("%s after: %s%s", text, seen, stderr()).isNotNegative();
            seen.append((char) each);
        }
        return seen.toString();
    }

    Running awaitReady(int ranks) throws IOException {
        for (int rank = 0; rank < ranks; rank++) {
            readUntil("ready\n");
        }
        return this;
    }

    Running type(String keys) throws IOException {
        process.getOutputStream().write(keys.getBytes(ISO_8859_1));
        process.getOutputStream().flush();
        return this;
    }

    Running signal(String name) throws Exception {
        return signal(name, process.pid());
    }

    Running signal(String name, long pid) throws Exception {
        assertThat(new ProcessBuilder("bash", "-c", "kill -" + name + " -- " + pid)
                        .start()
                        .waitFor())
                .isZero();
        return this;
    }

    public String stderr() throws IOException {
        return Files.readString(stderr, ISO_8859_1);
    }

    /** Reads the rest of stdout, and waits for the end. */
    public Result finish() throws Exception {
        process.getOutputStream().close();
        String stdout = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
        return new Result(process.waitFor(), stdout, stderr());
    }

    /** Waits for the end and reads nothing. */
    Result finishUnread() throws Exception {
        return new Result(process.waitFor(), "", stderr());
    }
}
