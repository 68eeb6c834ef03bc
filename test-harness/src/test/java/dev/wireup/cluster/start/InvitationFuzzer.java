package dev.wireup.cluster.start;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.supervisor.spec.Version;
import java.io.IOException;
import java.util.HexFormat;

/** The input as a daemon's whole line, and as the values in a line of this build. */
public final class InvitationFuzzer {
    private InvitationFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        check(new String(input, ISO_8859_1));
        check(DaemonJoinInfo.FORMAT + " " + Version.withBuild() + " "
                + HexFormat.of().formatHex(input));
    }

    private static void check(String line) throws IOException {
        DaemonJoinInfo info;
        try {
            info = DaemonJoinInfo.parse(line);
        } catch (IOException refusal) {
            assertThat(refusal.getMessage()).doesNotContainPattern("\\p{Cntrl}");
            return;
        }
        assertThat(DaemonJoinInfo.parse(info.encode())).isEqualTo(info);
    }
}
