package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Daemons that something else starts, in network namespaces whose names resolve only when a test says. */
@Tag("network")
class ManualLauncherIT extends MpiFixture {
    private static final String PRELUDE = """
            echo 'hosts: files' >nsswitch; echo 127.0.0.1 localhost >names
            mount --bind nsswitch /etc/nsswitch.conf; mount --bind names /etc/hosts
            on() { ip netns exec "node$1" "${@:2}"; }
            await() { until eval "$1"; do sleep 0.1; done; }
            # A JVM reads its secret, and then starts the thread that looks for mpiexec.
            looking() { [ "$(grep -ls wireup-dialer $(ip netns pids "node$1" | sed 's#.*#/proc/&/task/*/comm#'))" ]; }
            export FI_PROVIDER=tcp
            """;
    private static final String MPIEXEC = "mpiexec -launcher manual --listen 10.9.0.254:7777 --secret-file secret ";
    private static final String DAEMON = " wireup daemon --join 10.9.0.254:7777 --secret-file secret --name ";

    @BeforeEach
    void needRootAndASecret() throws IOException {
        Needs.root();
        write("secret", "correct horse/battery staple\n");
    }

    private Result inNetwork(String script) throws Exception {
        write("script", PRELUDE + script);
        return run(TOOLS + "/network 3 bash script");
    }

    @Test
    void theManualsExampleRunsInAnyOrderWhileTheNameDoesNotResolve() throws Exception {
        build(Mpi.MPICH_5);
        List<String> example = ManualPages.blocks("docs/cluster/kubernetes.md", "sh")
                .get(0)
                .lines()
                .toList();

        inNetwork("""
                on 1 %2$s & a=$!
                %1$s & root=$!
                await 'looking 1'; echo 10.9.0.254 head >>names
                await 'ss -Htn state established | grep -q 10.9.0.1:'
                on 2 %3$s && wait $a && wait $root
                """.formatted(example.toArray())).printed(worldOf(2, 2));
    }

    @Test
    void theIndexedJobsScriptRunsInEachPod() throws Exception {
        build(Mpi.MPICH_5);
        String manifest = Files.readString(CHECKOUT.resolve("examples/kubernetes/job.yaml"));
        write(
                "pod",
                manifest.substring(manifest.indexOf("- |\n") + "- |\n".length(), manifest.indexOf("volumeMounts:")));

        inNetwork("""
                printf '#!/bin/sh\\nexec ./app world\\n' >solver; chmod +x solver
                install -D secret /run/secrets/solver/secret
                for index in 2 1 0; do
                    JOB_COMPLETION_INDEX=$index on $((index + 1)) unshare --uts --ipc --pid --kill-child --mount-proc \\
                        sh -c "hostname solver-$index; mount -t tmpfs own /dev/shm; . ./pod" &
                    pods+=($!)
                done
                await 'looking 3'; echo 10.9.0.1 solver-0.solver >>names
                for pod in ${pods[@]}; do wait $pod || exit; done
                """).printed(worldOf(2, 2, 2));
    }

    @Test
    void aWrongSecretOrNameIsToldSoAndHarmsNothing() throws Exception {
        write("wrong", "sixteen other bytes");
        write("windows", "\u00ef\u00bb\u00bfcorrect horse/battery staple\r\n\r\n");

        Result result = inNetwork(MPIEXEC + "-hosts a,idle -n 1 --pmi pmi echo ran & root=$!\n"
                + "on 1" + DAEMON.replace("file secret", "file wrong") + "a 2>&1; echo $?\n"
                + "on 1" + DAEMON + "stranger 2>&1; echo $?\n"
                + "on 2" + DAEMON + "idle & idle=$!\n"
                + "on 1" + DAEMON.replace("file secret", "file windows") + "A && wait $idle && wait $root");

        assertThat(result.ok().stdout())
                .matches("wireup: wrong secret: the mpiexec at 10.9.0.254:7777"
                        + " has another than the one in 'wrong'.*\n1\n"
                        + "wireup: .*not waiting for a node named stranger\n1\nran\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "kary:1"})
    void everyAbsentDaemonIsNamedAndTheOthersLeave(String tree) throws Exception {
        inNetwork("on 1" + DAEMON + "b & b=$!; await 'looking 1'\n" + MPIEXEC + "--tree " + tree
                        + " --join-timeout 4 -hosts a,b,c true; status=$?; wait $b && exit $status")
                .failed(1, "no daemon has joined as a, c within 4 s");
    }

    @Test
    void aDaemonGivesUpOnAnAbsentLauncherAndAShortSecretIsRefused() throws Exception {
        inNetwork("on 1 wireup daemon --join head:7777 --secret-file secret --join-timeout 1")
                .failed(1, "cannot reach mpiexec at head:7777 within 1 s: the name does not resolve");
        write("secret", "fifteen bytes..\n");
        run(MPIEXEC + "-hosts a true").failed(2, "the secret in 'secret' has 15 bytes, and needs 16 or more");
        assertThat(run("wireup daemon --help").ok().stdout()).contains("wireup daemon --join HOST:PORT");
        run("mpiexec -launcher manual -hosts a true").failed(2, "-launcher manual, --listen and --secret-file go");
    }
}
