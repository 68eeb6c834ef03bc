package dev.wireup.harness.contract;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The table at the end of docs/running/launching.md. */
final class Exceptions {
    private Exceptions() {}

    /** The ways that each exception holds for, by its name. */
    static Map<String, List<Way>> read() throws IOException {
        return Files.readAllLines(Path.of("../docs/running/launching.md")).stream()
                .dropWhile(line -> !line.startsWith("| Exception |"))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> line.split("\\s*\\|\\s*"))
                .collect(toMap(
                        cells -> cells[1],
                        cells -> Stream.of(cells[2].split(", ")).map(Way::of).toList()));
    }
}
