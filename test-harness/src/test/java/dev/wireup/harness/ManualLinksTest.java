package dev.wireup.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Follows every link of the manual that stays within the checkout. */
class ManualLinksTest {
    private static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();
    private static final Path INDEX = CHECKOUT.resolve("docs/README.md");
    /** The target of {@code [words](target)}, or of a line {@code [words]: target}. */
    private static final Pattern LINK = Pattern.compile("(?m)(?:]\\(|^\\[.*]: )(?!\\w+:)([^)\\s]+)");

    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    static Stream<Path> pages() throws IOException {
        return Stream.concat(Stream.of("README.md", "CONTRIBUTING.md").map(CHECKOUT::resolve), pagesOfDocs().stream());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFileAndAHeading(Path page) throws IOException {
        assertThat(deadLinksOf(page)).isEmpty();
    }

    @Test
    void theIndexListsEveryPage() throws IOException {
        assertThat(pagesOfDocs())
                .filteredOn(page -> !page.equals(INDEX))
                .isSubsetOf(
                        matches(LINK, INDEX).stream().map(INDEX::resolveSibling).toList());
    }

    @Test
    void aMissingFileOrHeadingIsFound(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("page.md"), """
                # What's `--this`?
                [a](#whats---this) [b](page.md#comment) [c](gone.md) [d](https://example.org)

                [e]: #gone
                ```sh
                # Comment
                ```
                """);

        assertThat(deadLinksOf(page)).containsExactly("page.md#comment", "gone.md", "#gone");
    }

    private static List<Path> pagesOfDocs() throws IOException {
        try (Stream<Path> files = Files.walk(CHECKOUT.resolve("docs"))) {
            return files.filter(file -> file.toString().endsWith(".md")).toList();
        }
    }

    private static List<String> deadLinksOf(Path page) throws IOException {
        var dead = new ArrayList<String>();
        for (String link : matches(LINK, page)) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            if (!Files.exists(target)
                    || (parts.length == 2 && !anchorsOf(target).contains(parts[1]))) {
                dead.add(link);
            }
        }
        return dead;
    }

    /** As GitHub makes them. */
    private static List<String> anchorsOf(Path page) throws IOException {
        return matches(HEADING, page).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    /** Outside the blocks of code. */
    private static List<String> matches(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page).replaceAll("(?s)```.*?```", ""))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
