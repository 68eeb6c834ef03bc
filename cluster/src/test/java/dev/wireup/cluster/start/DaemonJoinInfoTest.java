package dev.wireup.cluster.start;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.supervisor.spec.Version;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The line's version is the build, which any change to the sources renews. Its first two words hold for all. */
class DaemonJoinInfoTest {
    private static final String HEADER = "wireup-invitation " + Version.withBuild();
    private static final String GOLDEN =
            "00000006733363726574" + "000000026e31" + "00000002" + "000000040a00000100001e61"
                    + "000000100000000000000000000000000000000100000050" + "000000037e11d60000000000";
    private static final DaemonJoinInfo INFO = new DaemonJoinInfo(
            "s3cret",
            "n1",
            List.of(new InetSocketAddress("10.0.0.1", 7777), new InetSocketAddress("::1", 80)),
            Duration.ofSeconds(15));

    @Test
    void theLineHasItsGoldenBytes() throws IOException {
        assertThat(INFO.encode()).isEqualTo(HEADER + " " + GOLDEN + "\n");
        assertThat(DaemonJoinInfo.parse(HEADER + " " + GOLDEN + "\n")).isEqualTo(INFO);
    }

    @Test
    void aCommandLineHasTheSameBytesWithoutTheFilesKey() throws UsageException {
        SharedSecret shared = SharedSecret.read((path, limit) -> "correct horse battery staple", "secret");
        var keyed = new DaemonJoinInfo(shared.key() + INFO.secret(), INFO.host(), INFO.launcher(), INFO.patience());

        List<String> arguments = keyed.asArguments(shared, "/etc/secret");

        assertThat(String.join(" ", arguments)).isEqualTo("--secret-file /etc/secret " + HEADER + " " + GOLDEN);
        assertThat(DaemonJoinInfo.secretFileIn(arguments)).contains("/etc/secret");
    }

    @Test
    void anotherVersionsLineIsRefusedBeforeItsBytesAreRead() {
        assertThatThrownBy(() -> DaemonJoinInfo.parse("wireup-invitation 0.0.1+abc whatever follows"))
                .hasMessageEndingWith("mpiexec is of version 0.0.1+abc");
    }

    @Test
    void aDamagedLineIsNeverQuoted() {
        assertThatThrownBy(() -> DaemonJoinInfo.parse(HEADER + " " + GOLDEN.substring(0, 30)))
                .hasMessage("the invitation on stdin is damaged");
    }
}
