package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code wireup pool run}. */
@Tag("native")
class PoolRunIT extends PoolFixture {
    private static final String RUN = "wireup pool run --warm-up 0 ";

    @Test
    void theCommandsJobsArePooledAndItKeepsItsStreamsArgumentsAndStatus() throws Exception {
        write("command", """
                WIREUP_JAVA=/absent mpiexec --pmi pmi printenv PMI_RANK </dev/null | sort
                cat; cat <&7; printf '%s|' "$@" >&2; exit 42
                """);

        Result result = run("echo typed | " + RUN + TWO_NODES + " -- sh command --help -- '' 7<<<seventh");

        assertThat(result).isEqualTo(new Result(42, "0\n1\n2\n3\ntyped\nseventh\n", "--help|--||"));
        assertThat(processes()).isEmpty();
    }

    @Test
    void signalsReachTheCommandAndItsDeathIsOurs() throws Exception {
        Running running = start("exec " + RUN + "-- bash -c 'trap \"echo heard\" USR1; echo ready;"
                        + " while :; do sleep 0.05; done'")
                .awaitReady(1);

        running.signal("USR1").readUntil("heard\n");

        assertThat(running.signal("TERM").finish()).isEqualTo(new Result(143, "", ""));
    }

    @Test
    void killingItEndsTheCommandThePoolAndItsJobs() throws Exception {
        start("exec " + RUN + "--name " + name
                        + " -- sh -c 'mpiexec --pmi pmi sh -c \"echo ready; exec sleep 600\"; :'")
                .awaitReady(1)
                .signal("KILL")
                .finish();

        await().until(() -> processes().isEmpty());
    }

    @Test
    void aMistakeRunsNothing() throws Exception {
        run(RUN + "touch ran").failed(2, "wireup pool run needs '--' and a command");
        run(RUN + "-n 2 -- touch ran").failed(2, "-n is for a job");

        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    @Tag("slow")
    void aCommandOrPoolThatCannotStartSaysWhy() throws Exception {
        run(RUN + "--").failed(2, "wireup pool run needs '--' and a command");
        run(RUN + "-- ./absent").failed(127, "cannot start ./absent: No such file");
        run(RUN + "-- /etc").failed(126, "cannot start /etc: Permission denied");
        run(RUN + "-launcher ssh -launcher-exec false -iface lo -hosts a -- touch ran")
                .failed(1, "cannot start the daemon on a");

        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @ParameterizedTest
    @Tag("slow")
    @ValueSource(strings = {"", "trap '' HUP INT TERM CHLD; ulimit -Sn 200; umask 027; "})
    void theCommandInheritsWhatItWouldWithoutAPool(String settings) throws Exception {
        String show = "grep -hE '^(Sig(Blk|Ign)|Umask|Max open)' /proc/self/status /proc/self/limits";

        assertThat(run(settings + "exec " + RUN + "-- " + show).ok()).isEqualTo(run(settings + "exec " + show));
    }

    @Test
    @Tag("slow")
    void theCommandHasTheTerminal() throws Exception {
        write(
                "command",
                "trap 'echo interrupted' INT; echo ready; while read -r line </dev/tty; do echo \"got $line\"; done");
        Running terminal = start("SHELL=/bin/sh exec script -qfc \"stty -echo; PS1='prompt>' exec bash --norc"
                + " --noediting -i\" /dev/null");
        terminal.type(RUN + "-- bash command\n").readUntil("ready\r\n");

        terminal.type("one\n").readUntil("got one");
        terminal.type("\u001a").readUntil("Stopped");
        terminal.type("fg\ntwo\n").readUntil("got two");
        terminal.type("\u0003").readUntil("interrupted");

        assertThat(terminal.type("three\n").readUntil("got three")).doesNotContain("interrupted");
        terminal.type("\u0004").readUntil("prompt>");
        assertThat(terminal.type("exit\n").finish().status()).isZero();
    }
}
