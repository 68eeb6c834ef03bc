package dev.wireup.harness;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.properties.HasName;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to the picture in docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/dev/wireup/harness/"))
            .importPackages("dev.wireup");

    /** A module, its package, and the packages of all the other modules that it may use. */
    private static final String MODULES = """
            pmi-protocol      | protocol   |
            tree-comm         | tree       |
            pmi-agent         | agent      | protocol tree
            pmix-host         | pmix       | protocol tree agent
            stepd-integration | stepd      | protocol tree agent pmix
            supervisor        | supervisor | protocol tree pmix stepd
            node-runtime      | node       | protocol tree pmix stepd supervisor
            cluster           | cluster    | protocol tree stepd supervisor node
            launcher          | launcher   | protocol tree stepd supervisor node cluster
            slurm-plugin      | slurm      | protocol tree pmix stepd supervisor
            spark             | spark      | protocol tree agent pmix stepd supervisor
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = MODULES)
    void aModuleUsesOnlyThoseBelowIt(String module, String own, String others) {
        String[] allowed = Stream.of((own + " " + Objects.requireNonNullElse(others, "")).split(" +"))
                .map(name -> "dev.wireup." + name + "..")
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage(allowed[0])
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("dev.wireup..")
                        .and(JavaClass.Predicates.resideOutsideOfPackages(allowed)))
                .check(PRODUCT);
        assertThat(new File("../" + module + "/src/main/java/dev/wireup").list())
                .containsExactly(own);
    }

    @Test
    void everyModuleIsListedAndNoneHasMoreThanAQuarterOfTheSource() throws IOException {
        var lines = new TreeMap<String, Integer>();
        for (File module : new File("..").listFiles(folder -> new File(folder, "src/main/java/dev/wireup").exists())) {
            try (Stream<Path> files = Files.walk(module.toPath().resolve("src/main"))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    lines.merge(module.getName(), Files.readAllLines(file).size(), Integer::sum);
                }
            }
        }
        lines.remove("test-harness");
        int total = lines.values().stream().mapToInt(Integer::intValue).sum();

        assertThat(lines.keySet())
                .hasSameElementsAs(
                        MODULES.lines().map(line -> line.split(" ", 2)[0]).toList());
        assertThat(lines)
                .allSatisfy((module, count) -> assertThat(count).as(module).isLessThanOrEqualTo(total / 4));
    }

    @Test
    void noPackagesFormACycle() {
        SlicesRuleDefinition.slices()
                .matching("dev.wireup.(**)")
                .should()
                .beFreeOfCycles()
                .check(PRODUCT);
    }

    @Test
    void theCoreHoldsNoSocketFileThreadOrClock() {
        holdNoSocketFileThreadOrClock(JavaClass.Predicates.resideInAnyPackage(
                "dev.wireup.protocol",
                "dev.wireup.tree",
                "dev.wireup.tree.route",
                "dev.wireup.tree.root",
                "dev.wireup.tree.member",
                "dev.wireup.agent.step",
                "dev.wireup.agent.node",
                "dev.wireup.agent.root"));
    }

    @Test
    void theSupervisorAndTheStartOfDaemonsHaveThoseOnlyThroughTheirPorts() {
        holdNoSocketFileThreadOrClock(HasName.Predicates.nameMatching(
                ".*\\.(Supervisor|Attempts|ReplacementNodes|Steps|SpawnPlanner|Termination|DaemonBootstrap)(\\$.*)?"));
    }

    private static void holdNoSocketFileThreadOrClock(DescribedPredicate<? super JavaClass> classes) {
        noClasses()
                .that(classes)
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(
                                "java.net..",
                                "java.nio.channels..",
                                "java.nio.file..",
                                "java.util.concurrent",
                                "java.util.concurrent.locks",
                                "dev.wireup.tree.io")
                        .or(JavaClass.Predicates.belongToAnyOf(
                                Thread.class, ProcessHandle.class, ProcessBuilder.class)))
                .orShould()
                .callMethod(System.class, "nanoTime")
                .check(PRODUCT);
    }

    @Test
    void theHooksNeverPrintExitOrTouchProcesses() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.wireup.stepd", "dev.wireup.agent..", "dev.wireup.tree..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(ProcessBuilder.class, Process.class)
                .orShould()
                .accessField(System.class, "out")
                .orShould()
                .accessField(System.class, "err")
                .orShould()
                .callMethod(System.class, "exit", int.class)
                .check(PRODUCT);
    }
}
