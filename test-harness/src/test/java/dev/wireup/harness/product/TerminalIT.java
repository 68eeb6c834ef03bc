package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An interactive bash on a real pseudo-terminal. */
@Tag("native")
class TerminalIT extends ProductFixture {
    private static final String PROMPT = "prompt>";

    private Running terminal;

    @BeforeEach
    void openTerminal() throws IOException {
        terminal = start("SHELL=/bin/sh exec script -qfc \"stty -echo cols 91 rows 27; PS1='" + PROMPT
                + "' exec bash --norc --noediting -i\" /dev/null");
        terminal.readUntil(PROMPT);
    }

    @AfterEach
    void closeTerminal() throws Exception {
        terminal.type("exit\n").finish();
    }

    private String enter(String command) throws IOException {
        return terminal.type(command + "\n").readUntil(PROMPT).replace(PROMPT, "");
    }

    @Test
    void aRanksStreamIsATerminalWhereOursIs() throws IOException {
        assertThat(enter("mpiexec sh -c '[ -t 1 ] && [ -t 2 ] && stty size <&1'"))
                .isEqualTo("27 91\r\n");
        assertThat(enter("mpiexec sh -c '[ ! -t 1 ] && [ -t 2 ] && echo piped' | cat"))
                .isEqualTo("piped\r\n");
    }

    @Test
    void bufferedProgramsShowTheirLinesLiveAndRank0ReadsWhatIsTyped() throws IOException {
        terminal.type("mpiexec -l -n 2 sed s/ping/pong/; echo status $?\nping\n")
                .readUntil("[0] pong\r\n");

        terminal.type("\u0004").readUntil("status 0");
    }

    @Test
    void controlCEndsTheJobAndTheShellsLoop() throws IOException {
        terminal.type("for i in 1 2; do mpiexec -n 2 sh -c 'echo ready; sleep 100'; done\n")
                .readUntil("ready");

        terminal.type("\u0003").readUntil(PROMPT);

        assertThat(enter("echo $?")).isEqualTo("130\r\n");
    }

    @Test
    void controlZStopsEveryProcessAndFgResumesThem() throws IOException {
        terminal.type("mpiexec sh -c 'setsid sleep 100 & echo $$ $! >pids; echo ready; read line; echo got $line'\n");
        terminal.readUntil("ready");
        String[] pids = Files.readString(folder.resolve("pids")).strip().split(" ");

        terminal.type("\u001a").readUntil(PROMPT);

        await().until(() -> Stream.of(pids).allMatch(TerminalIT::isStopped));
        assertThat(enter("echo the shell reads")).isEqualTo("the shell reads\r\n");
        terminal.type("fg; echo status $?\n");
        await().until(() -> Stream.of(pids).noneMatch(TerminalIT::isStopped));
        terminal.type("more\n").readUntil("got more");
        terminal.readUntil("status 0");
    }

    @Test
    void timeSpentSuspendedDoesNotCountTowardsTheTimeout() throws IOException {
        terminal.type("mpiexec --timeout 2 sh -c 'echo ready; read line'\n").readUntil("ready");
        terminal.type("\u001a").readUntil(PROMPT);

        terminal.type("sleep 2.5; fg; echo status $?\ngo on\n").readUntil("status ");

        assertThat(terminal.readUntil("\n")).isEqualTo("0\r\n");
    }

    @Test
    void aJobInTheBackgroundRunsOnAndTakesNoInput() throws IOException {
        terminal.type("mpiexec sh -c 'echo ready; until [ -e go ]; do sleep 0.1; done' &\n")
                .readUntil("ready");

        terminal.type("touch go; wait $!; echo status $?\n").readUntil("status 0");
    }

    private static boolean isStopped(String pid) {
        try {
            return Files.readString(Path.of("/proc", pid, "stat")).contains(") T ");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
