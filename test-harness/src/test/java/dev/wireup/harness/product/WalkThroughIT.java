package dev.wireup.harness.product;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Types each command of a page's {@code console} blocks into one shell, and expects the output that the page shows. */
class WalkThroughIT extends MpiFixture {
    private static final String PROMPT = "<prompt>";
    private static final String PAGES_HOST = "node7";

    private record Example(String command, List<String> output) {
        /** The page tells its reader to give the job some time first. */
        boolean looksAtRunningJob() {
            return command.startsWith("wireup why") || command.startsWith("wireup stacks");
        }
    }

    @ParameterizedTest
    @CsvSource({"README.md, OPEN_MPI_4", "docs/tutorial.md, MPICH_5"})
    void everyCommandPrintsWhatThePageShows(String page, Mpi mpi) throws Exception {
        List<Example> examples = examplesOf(page);
        assertThat(examples).anyMatch(Example::looksAtRunningJob);
        Running shell = shellInCheckout(mpi);

        for (Example example : examples) {
            if (example.looksAtRunningJob()) {
                await().pollInSameThread()
                        .untilAsserted(() -> assertThat(type(shell, example))
                                .as(example.command())
                                .isEqualTo(example.output()));
            } else {
                // Ranks print in any order.
                assertThat(type(shell, example))
                        .as(example.command())
                        .containsExactlyInAnyOrderElementsOf(example.output());
            }
        }
        shell.finish().printed();
    }

    private static List<Example> examplesOf(String page) throws IOException {
        return Stream.of(String.join("", ManualPages.blocks(page, "console")).split("(?m)^\\$ "))
                .skip(1)
                .map(example -> example.lines().toList())
                .map(lines -> new Example(lines.get(0), lines.subList(1, lines.size())))
                .toList();
    }

    /** Wireup is not on its PATH, since the page must see to that. */
    private Running shellInCheckout(Mpi mpi) throws IOException {
        return start("""
                mkdir -p launcher/target
                ln -s '%s/examples' examples
                ln -s '%s' launcher/target/wireup
                trap 'rm examples launcher/target/wireup' EXIT
                PATH=${PATH#*:*:}
                export %s
                mpicc() { cc "$@" %s; }
                while IFS= read -r line; do
                    (exit "${status:-0}")
                    eval "$line" </dev/null 2>&1
                    status=$?
                    printf '%s'
                done
                """.formatted(CHECKOUT, PRODUCT, mpi.settings(), mpi.flags(), PROMPT));
    }

    private static List<String> type(Running shell, Example example) throws IOException {
        String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        return shell.type(example.command() + "\n")
                .readUntil(PROMPT)
                .replace(PROMPT, "")
                .lines()
                .map(line -> withPagesHost(line, host))
                .toList();
    }

    /** Open MPI leaves the domain out. */
    private static String withPagesHost(String line, String host) {
        return Stream.of(line.split(" ", -1))
                .map(word -> (host + ".").startsWith(word + ".") ? PAGES_HOST : word)
                .collect(joining(" "));
    }
}
