package dev.wireup.harness.socket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The bytes that one version of the tree has for a format, in {@code src/test/golden/tree-VERSION}. A file of a
 * released version never changes: a new version gets a new folder.
 */
final class GoldenBytes {
    private final Path file;
    private final StringBuilder text = new StringBuilder();

    GoldenBytes(int treeVersion, String format) {
        file = Path.of("src/test/golden/tree-" + treeVersion, format + ".txt");
    }

    /** Printable characters stand as they are, so that a difference can be read. */
    private static String spell(byte[] bytes) {
        var spelled = new StringBuilder();
        for (byte each : bytes) {
            spelled.append(
                    each > ' ' && each < 0x7F && each != '\\' ? Character.toString(each) : "\\%02x".formatted(each));
        }
        return spelled.toString();
    }

    GoldenBytes add(String name, byte[] bytes) {
        text.append(name).append(' ').append(spell(bytes)).append('\n');
        return this;
    }

    /** Leaves today's bytes under {@code target}, from where they can be copied for a new version. */
    void assertUnchanged() throws IOException {
        Path today = Path.of("target").resolve(Path.of("src/test").relativize(file));
        Files.createDirectories(today.getParent());
        Files.writeString(today, text);
        assertThat(file)
                .as("a changed format needs a new Handshake.VERSION, and a copy of %s", today)
                .hasContent(text.toString());
    }
}
