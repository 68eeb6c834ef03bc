package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A real sshd on loopback, which every host name leads to. */
@Tag("network")
class SshIT extends MpiFixture {
    private static final String MPIEXEC = "PATH=~/bin:$PATH mpiexec -iface lo ";

    private Running sshd;

    @BeforeEach
    void startSshd() throws IOException {
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        sshd = start("exec " + TOOLS + "/sshd 127.0.0.1 " + port).awaitReady(1);
    }

    @AfterEach
    void stopSshd() {
        sshd.process().destroy();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_4", "INTEL"})
    void realRanksAreOneWorld(Mpi mpi) throws Exception {
        write("hosts", "a slots=2\r\nb:1\r\n");
        run(build(mpi) + MPIEXEC + "-f hosts ./app world").printed(worldOf(2, 1));
    }

    @Test
    void aPoolLogsInOnceForAllItsJobs() throws Exception {
        write("jobs", "for i in 1 2 3; do WIREUP_JAVA=/absent mpiexec --pmi pmi printenv PMI_RANK || exit; done");

        run("PATH=~/bin:$PATH wireup pool run --warm-up 0 -iface lo -hosts a,b -- sh jobs")
                .printed("0", "0", "0", "1", "1", "1");

        assertThat(Files.readAllLines(folder.resolve("logins"))).hasSize(2);
    }

    @Test
    @Tag("slow")
    @ResourceLock("auto")
    void anAutomaticPoolKeepsItsLogins() throws Exception {
        String job = MPIEXEC + "--pmi pmi -hosts a,b printenv PMI_RANK";

        Result result = run(AutomaticPoolIT.variables() + job + "; " + AutomaticPoolIT.untilWarm(job)
                + "wireup pool stop --name auto");

        result.printed("0", "0", "1", "1");
        assertThat(Files.readAllLines(folder.resolve("logins"))).hasSize(4);
    }

    @Test
    void aJobOfOneMachineGrows() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();
        run(Mpi.MPICH_5.settings() + " " + MPIEXEC + "./app spawn 1 add-host=x -- ./app quiet")
                .printed("children 1");
        assertThat(folder.resolve("logins")).content().contains(" x ");
    }

    @Test
    void daemonsStartTheirOwnChildrenButNotLocalhost() throws Exception {
        buildLoad();
        assertThat(run(MPIEXEC + "-launcher ssh --tree kary:2 -hosts 'n[1-5],localhost' ./load 1 exchange 100")
                        .ok()
                        .stdout())
                .startsWith("ok size=6 ");

        Map<String, Set<String>> hostsByStarter = Files.readAllLines(folder.resolve("logins")).stream()
                .collect(Collectors.groupingBy(
                        line -> line.split(" ")[0],
                        Collectors.mapping(
                                line -> line.replaceAll(".* (n\\d|localhost) .*", "$1"), Collectors.toSet())));
        assertThat(hostsByStarter.values())
                .containsExactlyInAnyOrder(Set.of("n1", "n2", "localhost"), Set.of("n3", "n4"), Set.of("n5"));
    }

    @Test
    void argumentsVariablesAndPathsArriveUnchanged() throws Exception {
        String odd = "a  b'c\"d$(e)`f`\\g;*\n\u00ff!";
        write("odd", odd);

        Result result = run("odd=$(cat odd); cp -a " + PRODUCT
                + " \"it's a \\$copy!\"; mkdir \"$odd\"; cd \"$odd\"; umask 027; ODD=$odd PATH=~/bin:$PATH"
                + " ~/it*/compat/mpiexec -iface lo -hosts a sh -c 'printf \"%s|\" \"$0\""
                + " \"$1\" \"$ODD\" \"${PWD##*/}\" $(umask) $SSH_CLIENT' \"$odd\" ''");

        assertThat(result.ok().stdout()).isEqualTo(odd + "||" + odd + "|" + odd + "|0027|");
    }

    @Test
    void theUsersConfigurationDoesNotBreakADaemonsStart() throws Exception {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Files.writeString(
                    folder.resolve("keys/config"), """
                RemoteCommand tmux attach
                RequestTTY force
                StdinNull yes
                SessionType none
                ForkAfterAuthentication yes
                ExitOnForwardFailure yes
                AddressFamily inet
                LocalForward %d 127.0.0.1:1
                """.formatted(taken.getLocalPort()), StandardOpenOption.APPEND);

            run(MPIEXEC + "-bootstrap-exec-args -oLogLevel=ERROR -hosts a,b printenv PMI_RANK")
                    .printed("0", "1");
        }
    }

    @Test
    void aRemoteShellWithoutStdinNeedsASecretFile() throws Exception {
        write("secret", "correct horse battery staple\n");
        write("deaf", "#!/bin/sh\nexec ~/bin/ssh -n \"$@\"\n");
        String mpiexec = "chmod +x deaf; " + MPIEXEC + "-launcher-exec ./deaf --tree kary:1 -hosts a,b ";

        assertThat(run(mpiexec + "true")
                        .failed(1, "cannot start the daemon on a: no invitation came on stdin")
                        .stderr())
                .contains("--secret-file");
        run(mpiexec + "--secret-file secret printenv PMI_RANK").printed("0", "1");
    }

    @Test
    void aDaemonOfAnotherBuildIsRefused() throws Exception {
        write("other", "#!/bin/sh\nshift 2\nexec ~/copy/bin/wireup \"$@\"\n");

        Result result = run("chmod +x other; cp -a " + PRODUCT
                + " copy; sed -i 's/wireup-build-./wireup-build-_/g' copy/bin/wireup; " + MPIEXEC
                + "-launcher-exec ./other -hosts a true");

        assertThat(result.failed(1, "cannot start the daemon on a: this host has Wireup ")
                        .stderr())
                .containsPattern("\\+_\\w+, and mpiexec is of version ");
    }

    @Test
    void aHostThatRefusesIsNamedWithSshsWords() throws Exception {
        run(MPIEXEC + "-hosts a,closed true")
                .failed(
                        1,
                        "cannot start the daemon on closed: ssh: connect to host 127.0.0.1 port 1: Connection refused");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a rank's daemon", "mpiexec"})
    void nothingStaysBehindSshdWhenAProcessFreezes(String victim) throws Exception {
        Running job = start(MPIEXEC.replace("mpiexec", "exec mpiexec")
                + "--node-timeout 2 -hosts a,b sh -c 'echo $PPID ready; exec sleep 100'");
        long daemon = Long.parseLong(job.readUntil(" ").strip());
        job.awaitReady(2);

        if (victim.equals("mpiexec")) {
            long jvm = job.process()
                    .children()
                    .flatMap(ProcessHandle::children)
                    .findFirst()
                    .orElseThrow()
                    .pid();
            job.signal("STOP", jvm);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> processes().stream()
                            .noneMatch(each -> each.info().command().orElse("").endsWith("/sleep")));
            job.signal("CONT", jvm);
        } else {
            job.signal("STOP", daemon);
        }

        job.finish().failed(1, "lost ");
    }
}
