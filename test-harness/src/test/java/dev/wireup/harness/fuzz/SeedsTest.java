package dev.wireup.harness.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each fuzzer on its seeds, among which are the inputs that once found a fault. */
class SeedsTest {
    private static final Path SOURCES = Path.of("src/test/java");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|[0nrt\\\\])");

    static List<String> fuzzers() throws IOException {
        try (Stream<Path> files = Files.walk(SOURCES)) {
            return files.map(file -> SOURCES.relativize(file).toString())
                    .filter(name -> name.endsWith("Fuzzer.java"))
                    .map(name -> name.replace(".java", "").replace('/', '.'))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("fuzzers")
    void noSeedFindsAFault(String name) throws Exception {
        Class<?> fuzzer = Class.forName(name);
        Method target = fuzzer.getMethod("fuzzerTestOneInput", byte[].class);
        List<String> seeds = Files.readAllLines(
                Path.of("src/test/fuzz", fuzzer.getSimpleName().replace("Fuzzer", ".seeds")), ISO_8859_1);

        assertThat(seeds).isNotEmpty();
        for (String seed : seeds) {
            assertThatCode(() -> target.invoke(null, (Object) bytesOf(seed)))
                    .as(seed)
                    .doesNotThrowAnyException();
        }
    }

    private static byte[] bytesOf(String seed) {
        return ESCAPE.matcher(seed)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group().translateEscapes()
                                : Character.toString(Integer.parseInt(escape.group(1), 16))))
                .getBytes(ISO_8859_1);
    }
}
