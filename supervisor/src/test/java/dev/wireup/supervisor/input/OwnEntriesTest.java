package dev.wireup.supervisor.input;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnEntriesTest {
    @ParameterizedTest
    @CsvSource({
        "/dev/fd/3, fd/3",
        "/dev/fd/3/inside, fd/3",
        "/dev/stdout, fd/1",
        "//proc/./thread-self/fd/./4, fd/4",
        "/proc/self/exe, exe",
        "link, fd/5",
        "descriptors/../fd/6, fd/..",
        "loop,",
        "missing/file,",
        "/dev/null,"
    })
    void findsWhereAPathLeads(String path, String entry, @TempDir Path folder) throws Exception {
        Files.createSymbolicLink(folder.resolve("descriptors"), Path.of("/dev/fd"));
        Files.createSymbolicLink(folder.resolve("link"), Path.of("descriptors/5"));
        Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));

        assertThat(OwnEntries.behind(folder.toString(), path)).isEqualTo(Optional.ofNullable(entry));
        try (var links = Files.list(folder)) {
            links.forEach(link -> link.toFile().delete());
        }
    }
}
