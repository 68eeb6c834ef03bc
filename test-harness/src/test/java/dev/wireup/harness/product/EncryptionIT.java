package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ServerSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a relay between mpiexec and its daemon can read and change. Both of them see only loopback. */
class EncryptionIT extends ProductFixture {
    private int port;
    private Relay relay;

    @BeforeEach
    void startTheRelay() throws IOException {
        try (var free = new ServerSocket(0)) {
            port = free.getLocalPort();
            relay = new Relay(port);
        }
        write("secret", "correct horse battery staple\n");
    }

    @AfterEach
    void stopTheRelay() throws IOException {
        relay.close();
    }

    private Running job(String variables, String command) throws IOException {
        return start("wireup daemon --join 127.0.0.1:" + relay.port() + " --secret-file secret --name a 2>/dev/null & "
                + variables + " mpiexec -launcher manual --listen 127.0.0.1:" + port + " --secret-file secret -hosts a "
                + command + "; status=$?; wait; exit $status");
    }

    @Test
    void nothingOfTheJobCanBeRead() throws Exception {
        job("PASSWORD=swordfish", "sh -c 'echo $PASSWORD; seq 300000 | tail -n 200000' | sed -n '1p; $p'")
                .finish()
                .printed("swordfish", "300000");

        assertThat(relay.seen()).contains("WIREUP").doesNotContain("swordfish", "PASSWORD", "299999");
    }

    @Test
    void evenInClearNoVariableCrossesThatTheRanksDoNotGet() throws Exception {
        job(
                        "WIREUP_ENCRYPT=never FIRST=one SECOND=two WITHHELD=swordfish REPLACED=marlin",
                        "-genvlist FIRST,REPLACED -genv REPLACED new printenv FIRST REPLACED")
                .finish()
                .printed("one", "new");

        assertThat(relay.seen()).contains("FIRST").doesNotContain("SECOND", "swordfish", "marlin");
    }

    @ParameterizedTest
    @CsvSource({"true, what it sent", "false, what was sent to it"})
    void aChangedBitEndsTheJobAndIsNamed(boolean upwards, String what) throws Exception {
        Running job =
                job("", "--node-timeout 10 sh -c 'echo ready; exec sleep 100'").awaitReady(1);
        relay.spoilOnce(upwards);

        assertThat(job.finish().failed(1, "lost a").stderr())
                .contains(what + " was changed, repeated, left out or reordered on the way");
    }

    @Test
    void aTreeOfEncryptedLinksCarriesFencesAndABadRuleIsRefused() throws Exception {
        run("mpiexec --encrypt ' Always' -launcher fork -hosts a,b --tree kary:1 --pmi pmi"
                        + " bash -c 'init; pmi barrier_in; echo ${REPLY%% *}; pmi finalize'")
                .printed("cmd=barrier_out", "cmd=barrier_out");
        assertThat(run("WIREUP_ENCRYPT=yes mpiexec true")
                        .failed(2, "WIREUP_ENCRYPT")
                        .stderr())
                .contains("'auto', 'always' or 'never'");
    }
}
