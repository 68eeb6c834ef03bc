package dev.wireup.cluster.start;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemoteStartTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | 127 | bash: line 1: /opt/wireup/bin/wireup: No such file or directory
            true  | 127 | bash: Zeile 1: /opt/wireup/bin/wireup: Datei oder Verzeichnis nicht gefunden
            true  | 126 | bash: /opt/wireup/bin/wireup: cannot execute binary file: Exec format error
            true  | 1   | /opt/wireup/bin/wireup: Command not found.
            true  | 1   | wireup: this host has Wireup 0.0.9+a, and mpiexec is of version 0.1.0+b
            true  | 1   | wireup: cannot run java: No such file or directory
            false | 1   | wireup: cannot reach mpiexec: Connection refused
            false | 255 | ssh: connect to host a port 22: Connection refused
            false | 137 | Killed
            """)
    void onlyAFailureToRunThisWireupIsWorthAnotherLogin(boolean expected, int code, String line) {
        assertThat(RemoteStart.suggestsNoWireup(code, "Welcome\n" + line + "\n"))
                .isEqualTo(expected);
    }

    @Test
    void theLastAnswerCountsWhateverALoginPrints() {
        assertThat(RemoteStart.answerIn("Hi\r\nwireup-copy: busy 7\r\nwireup-copy: failed 2\r\nBye\r\n"))
                .isEqualTo("failed 2");
        assertThat(RemoteStart.answerIn("sh: wireup-copy: not found\n")).isEmpty();
    }
}
