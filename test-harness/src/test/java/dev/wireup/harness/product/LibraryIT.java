package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Follows the manual's page on embedding, in a copy of the checkout and with a local repository of its own. */
class LibraryIT extends MpiFixture {
    private static final List<String> LIBRARIES =
            List.of("pmi-protocol", "tree-comm", "pmi-agent", "pmix-host", "stepd-integration", "spark");

    @TempDir
    static Path copy;

    private static boolean built;

    /** Once, with {@code deploy}, which installs too. */
    @BeforeEach
    @Timeout(400)
    void buildAsTheManualSays() throws Exception {
        if (!built) {
            // Everybody else's artifacts are borrowed, so that none is downloaded again.
            run("""
                    set -e
                    tar -C '%1$s' --exclude=target --exclude=.git -c . | tar -C '%2$s' -x
                    cd '%2$s'
                    mkdir -p local/dev
                    trap 'find local -type l -delete' EXIT
                    find '%3$s' -mindepth 1 -maxdepth 1 ! -name dev -exec ln -st local {} +
                    [ ! -d '%3$s/dev' ] ||
                        find '%3$s/dev' -mindepth 1 -maxdepth 1 ! -name wireup -exec ln -st local/dev {} +
                    export MAVEN_OPTS=-XX:TieredStopAtLevel=1
                    mvn() {
                        command mvn -B -Dmaven.test.skip -Dmaven.repo.local="$PWD/local" "${@/#install/deploy}" \\
                            -DaltDeploymentRepository="remote::file://$PWD/remote" >log 2>&1 || cat log >&2
                    }
                    """.formatted(CHECKOUT, copy, System.getProperty("localRepository"))
                            + blocks("sh").get(0))
                    .ok();
            built = true;
        }
        run("cp -r '" + copy + "/examples' .").ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "remote"})
    void everyLibraryIsPublishedWithSourcesAndJavadoc(String repository) {
        Path group = copy.resolve(repository).resolve("dev/wireup");

        assertThat(group.resolve("wireup")).isDirectoryRecursivelyContaining("glob:**.pom");
        for (String library : LIBRARIES) {
            assertThat(group.resolve(library))
                    .isDirectoryRecursivelyContaining("glob:**[0-9].jar")
                    .isDirectoryRecursivelyContaining("glob:**-sources.jar")
                    .isDirectoryRecursivelyContaining("glob:**-javadoc.jar");
        }
    }

    @Test
    @Tag("slow")
    void theJavadocOfTheHooksShowsOnlyThePublicPackage() throws Exception {
        List<String> pages = run("jar tf " + copy + "/local/dev/wireup/stepd-integration/*/*-javadoc.jar")
                .ok()
                .lines();

        assertThat(pages).contains("dev/wireup/stepd/MpiPlugin.html");
        assertThat(pages)
                .filteredOn(page -> page.endsWith("package-summary.html"))
                .containsExactly("dev/wireup/stepd/package-summary.html");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void theExampleRunsAWorldOnTwoNodes(Mpi mpi) throws Exception {
        Result result = runExample(mpi, "./app world");

        assertThat(result.status()).as(result.stderr()).isZero();
        assertThat(result.lines()).containsExactlyInAnyOrder(worldOf(2, 2));
    }

    @Test
    void theExampleEndsEveryTaskWhenOneFails() throws Exception {
        Result result = runExample(Mpi.MPICH_5, "./app abort 7");

        assertThat(result.stderr()).contains("step-daemon: rank 1 on alpha aborted with code 7");
        assertThat(result.status()).isEqualTo(7);
    }

    @Test
    void aNodeThatLosesItsRootEndsItsTaskAndFails() throws Exception {
        Result result = run("""
                built=examples/step-daemon/target
                daemon() { exec java -cp "$built/classes:$built/dependency/*" example.StepDaemon "$@"; }
                mkfifo ticket
                daemon root 127.0.0.1 1 >ticket &
                head -n 1 ticket | daemon node alpha 0 sh -c "kill -KILL $!; exec sleep 600"
                """);

        assertThat(result.stderr()).contains("alpha: alpha lost the step's root");
        assertThat(result.status()).isEqualTo(1);
    }

    @Test
    void theManualQuotesTheExample() throws Exception {
        String source =
                Files.readString(CHECKOUT.resolve("examples/step-daemon/src/main/java/example/StepDaemon.java"));

        assertThat(source)
                .containsSubsequence(blocks("java").stream()
                        .flatMap(String::lines)
                        .map(String::strip)
                        .toList());
    }

    private Result runExample(Mpi mpi, String command) throws Exception {
        return run("export " + build(mpi) + "\n" + blocks("bash").get(0).replace("./app", command));
    }

    private static List<String> blocks(String language) throws IOException {
        return ManualPages.blocks("docs/embedding/hooks.md", language);
    }
}
