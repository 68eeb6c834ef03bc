package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which Java runs the product: its own runtime with the start-up cache, or one that the user has chosen. */
class RuntimeIT extends MpiFixture {
    private static final String THIS_JDK = System.getProperty("java.home");
    private static final String OWN_JAVA = "/lib/runtime/bin/java";
    private static final String PRINT_JAVA_OF_DAEMONS =
            " -launcher fork -hosts a,b /bin/sh -c '/bin/readlink /proc/$PPID/exe'";

    @Test
    void itsOwnRuntimeRunsWhateverJavaHomeAndPathSay() throws Exception {
        String own = PRODUCT.toRealPath() + OWN_JAVA;
        String job = PRODUCT + "/compat/mpiexec" + PRINT_JAVA_OF_DAEMONS;

        run("JAVA_HOME=" + THIS_JDK + " PATH=/nonexistent " + job).printed(own, own);
    }

    @Test
    void theLauncherDaemonsAndLibpmixsJvmsAllLoadFromTheCacheOfACopy() throws Exception {
        String settings = build(Mpi.OPEN_MPI_4);
        run("cp -r " + PRODUCT + " copy; mv copy moved; find moved -exec touch -h -d 2001-02-03 {} +; mkdir logs;"
                        + " echo -Xlog:class+load:file=$PWD/logs/%p >>moved/lib/jvm.options; "
                        + settings + " moved/compat/mpiexec -launcher fork -hosts a,b ./app world")
                .printed(worldOf(1, 1));

        try (Stream<Path> logs = Files.list(folder.resolve("logs"))) {
            assertThat(logs.toList()).hasSize(5).allSatisfy(log -> {
                List<String> ours = Files.readAllLines(log).stream()
                        .filter(line -> line.contains("] dev.wireup."))
                        .toList();
                assertThat(ours)
                        .filteredOn(line -> line.endsWith("source: shared objects file"))
                        .hasSizeGreaterThan(ours.size() * 8 / 10);
            });
        }
    }

    /** Each of these has cost a launch a tenth of its time or more. ObjectMethods is a record's generated equals. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n 2 --timeout 100.5 --stall-warning 100",
                "-launcher fork -hosts a:2 --bind-to hwthread:overload-allowed"
            })
    void noJvmOfAJobInitialisesWhatIsSlowToStart(String options) throws Exception {
        write(
                "java",
                "#!/bin/bash\nexec " + PRODUCT + OWN_JAVA + " -Dwireup.java=$0 \"$1\" -Xlog:class+init:file=" + folder
                        + "/log.%p \"${@:2}\"\n");
        run("chmod +x java; " + build(Mpi.OPEN_MPI_4) + "WIREUP_JAVA=$PWD/java mpiexec " + options + " ./app world")
                .printed(worldOf(2));

        assertThat(run("grep -ho \"Initializing '[^']*\" log.* | sed 's,.*/,,' | sort -u")
                        .ok()
                        .lines())
                .contains("Main", "ServerMain")
                .doesNotContain("BigDecimal", "ObjectMethods", "LogManager", "POSIXFactory");
    }

    /** In Java's name for a file inside a jar, "!/" ends the jar's path. A read-only /tmp gives it a thing to log. */
    @Test
    void theLogIsSilentUntilAskedForAlsoInAFolderWhoseNameEndsInAnExclamationMark() throws Exception {
        Needs.root();
        String job = " unshare -m sh -c 'mount --bind " + PRODUCT + " new! && mount --rbind -o ro /tmp /tmp"
                + " && exec new!/compat/mpiexec true' 2>&1";

        run("mkdir new!;" + job).printed();
        for (String java : List.of("", THIS_JDK + "/bin/java")) {
            assertThat(run("WIREUP_LOG=warn WIREUP_JAVA=" + java + job).ok().stdout())
                    .hasLineCount(1)
                    .contains("WARN", "This job has no status");
        }
    }

    @Test
    void theRuntimeNeedsNoLibraryOfTheMachineButGlibc() throws Exception {
        List<String> needed = run("cd " + PRODUCT + "/lib; readelf -d runtime/bin/java runtime/lib/jspawnhelper"
                        + " $(find . -name '*.so*' ! -name '*_wireup.so' ! -name 'libpmi*')"
                        + " | sed -n 's/.*(NEEDED).*\\[\\(.*\\)\\]/\\1/p' | sort -u"
                        + " | while read -r name; do [ -n \"$(find runtime -name $name)\" ] || echo $name; done")
                .ok()
                .lines();
        List<String> mapped = run("mpiexec --pmi pmi sh -c 'grep -o \"/.*/lib[^/]*[.]so[^/]*$\" /proc/$PPID/maps'")
                .ok()
                .lines();

        String glibc = "ld-linux.*|lib(c|m|dl|rt|pthread)\\.so\\.\\d";
        assertThat(needed).isNotEmpty().allMatch(name -> name.matches(glibc));
        assertThat(mapped)
                .filteredOn(path -> !path.matches(".*/(" + glibc + "|libnss_.*)"))
                .isNotEmpty()
                .allSatisfy(path -> assertThat(Path.of(path)).startsWith(PRODUCT));
    }

    @Test
    void aFoldersRuntimeServesThatFolderAlone() throws Exception {
        write("remote-shell", "#!/bin/bash\nshift; exec other/bin/wireup \"${@:2}\"\n");
        run("chmod +x remote-shell; cp -r " + PRODUCT + " other; mpiexec -launcher ssh -launcher-exec ./remote-shell"
                        + " -iface lo -hosts a /bin/sh -c '/bin/readlink /proc/$PPID/exe'")
                .printed(folder.toRealPath() + "/other" + OWN_JAVA);

        run("WIREUP_JAVA=other" + OWN_JAVA + " other/compat/mpiexec true").printed();
        assertThat(run("WIREUP_JAVA=other" + OWN_JAVA + " mpiexec true")
                        .failed(1, "cannot run ")
                        .stderr())
                .contains("it belongs to another Wireup");
    }

    @Test
    void wireupJavaChoosesTheJavaOfEveryNodeEvenIfTheRemoteShellLacksTheVariable() throws Exception {
        String java = Path.of(THIS_JDK, "bin/java").toRealPath().toString();
        write("remote-shell", "#!/bin/bash\nshift; exec env -u WIREUP_JAVA sh -c \"$*\"\n");

        run("chmod +x remote-shell; WIREUP_JAVA=" + java + " mpiexec -iface lo"
                        + PRINT_JAVA_OF_DAEMONS.replace("fork", "ssh -launcher-exec ./remote-shell"))
                .printed(java, java);
    }

    @Test
    void aFolderWithoutItsRuntimeUsesJavaHomeOrElsePath() throws Exception {
        String java = Path.of(THIS_JDK, "bin/java").toRealPath().toString();
        String job = " bare/compat/mpiexec /bin/sh -c '/bin/readlink /proc/$PPID/exe'";
        run("mkdir bare; tar -c -C " + PRODUCT + " --exclude runtime lib compat | tar -x -C bare")
                .ok();

        run("JAVA_HOME=" + THIS_JDK + job).printed(java);
        run("ln -s " + THIS_JDK + " jdk; trap 'rm jdk' EXIT; JAVA_HOME= PATH=jdk/bin" + job)
                .printed(java);
        assertThat(run("JAVA_HOME= PATH=/nonexistent" + job)
                        .failed(1, "cannot run java")
                        .stderr())
                .contains("install Java 17 or newer, or set JAVA_HOME");
    }

    @ParameterizedTest
    @CsvSource({"11.0.2, bin, 11", "16, bin, 16", "1.8.0_392, jre/bin, 8"})
    void anOldJavaIsNamedAndNotRun(String version, String bin, int major) throws Exception {
        run("mkdir -p old/" + bin + " links; ln -s ../old/" + bin + "/java links")
                .ok();
        write("old/release", "IMPLEMENTOR=\"x\"\nJAVA_VERSION=\"" + version + "\"\n");
        write("old/" + bin + "/java", "#!/bin/sh\necho Unrecognized option >&2\n");

        for (String choice : List.of("WIREUP_JAVA=java PATH=$PWD/links:$PATH", "WIREUP_JAVA=links/java")) {
            assertThat(run("chmod +x links/java; " + choice + " mpiexec true")
                            .failed(1, "cannot run ")
                            .stderr())
                    .hasLineCount(1)
                    .contains("/java: it is Java " + major + "; install Java 17 or newer, or set WIREUP_JAVA");
        }
    }

    @Test
    void aHostWhoseJavaAtTheLaunchersPathIsOldNamesTheVariableThatChoseIt() throws Exception {
        run("install -D /bin/true old/bin/java; echo 'JAVA_VERSION=\"11\"' >old/release")
                .ok();

        assertThat(run("wireup stepd $PWD/old/bin/java")
                        .failed(1, "cannot run ")
                        .stderr())
                .contains("it is Java 11; install Java 17 or newer, or set WIREUP_JAVA");
    }

    @Test
    void anOldJavaWithoutAReleaseFileIsKnownByItsPrograms() throws Exception {
        String job = "WIREUP_JAVA=old/bin/java mpiexec true";
        run("mkdir -p old/{bin,lib}; touch old/bin/rmid; install /dev/stdin old/bin/java <<<'exec " + THIS_JDK
                        + "/bin/java \"$@\"'")
                .ok();

        run(job).printed();
        assertThat(run("touch old/lib/libjava.so; " + job)
                        .failed(1, "cannot run ")
                        .stderr())
                .contains("/old/bin/java: it is too old; install Java 17 or newer");
    }
}
