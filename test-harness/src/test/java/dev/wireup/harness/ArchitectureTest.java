package dev.wireup.harness;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.wireup");

    @Test
    void modulesDependOnlyDownwardsAndTheLauncherNeverOnTheAgent() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("protocol")
                .definedBy("dev.wireup.protocol..")
                .layer("tree")
                .definedBy("dev.wireup.tree..")
                .layer("agent")
                .definedBy("dev.wireup.agent..")
                .layer("pmix")
                .definedBy("dev.wireup.pmix..")
                .layer("stepd")
                .definedBy("dev.wireup.stepd..")
                .layer("launcher")
                .definedBy(
                        "dev.wireup.launcher..",
                        "dev.wireup.supervisor..",
                        "dev.wireup.node..",
                        "dev.wireup.cluster..",
                        "dev.wireup.slurm..")
                .whereLayer("protocol")
                .mayNotAccessAnyLayer()
                .whereLayer("tree")
                .mayNotAccessAnyLayer()
                .whereLayer("agent")
                .mayOnlyBeAccessedByLayers("pmix", "stepd")
                .whereLayer("pmix")
                .mayOnlyBeAccessedByLayers("stepd", "launcher")
                .whereLayer("stepd")
                .mayOnlyBeAccessedByLayers("launcher")
                .whereLayer("launcher")
                .mayNotBeAccessedByAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void theCoreHoldsNoSocketFileThreadOrClock() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.wireup.protocol",
                        "dev.wireup.tree",
                        "dev.wireup.tree.route",
                        "dev.wireup.tree.root",
                        "dev.wireup.tree.member",
                        "dev.wireup.agent.step",
                        "dev.wireup.agent.node",
                        "dev.wireup.agent.root")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(
                                "java.net..",
                                "java.nio.channels..",
                                "java.nio.file..",
                                "java.util.concurrent..",
                                "dev.wireup.tree.io")
                        .or(JavaClass.Predicates.belongToAnyOf(Thread.class)))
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
