package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The tarball, unpacked outside the checkout under a name with spaces, and reached through the link ./wireup. */
class TarballIT extends MpiFixture {
    private static final String TOP = "wireup-" + System.getProperty("wireup.version");
    private static final Path TARBALL = CHECKOUT.resolve("launcher/target/" + TOP + ".tar.gz");
    private static final String MPIEXEC = " wireup/compat/mpiexec ";
    private static final String ONE_NODE = "-n 3 ./app world";
    private static final String TWO_NODES = "-launcher fork -hosts a:2,b:1 ./app world";
    private static final String THIS_JDK = System.getProperty("java.home");

    @BeforeEach
    void unpack() throws Exception {
        run("mkdir 'my tools' && tar -xpf " + TARBALL + " -C 'my tools' && ln -s 'my tools'/" + TOP + " wireup")
                .ok();
    }

    @Test
    void itRunsMpiJobsOnOneNodeAndOnTwo() throws Exception {
        String settings = build(Mpi.MPICH_4);

        run(settings + MPIEXEC + ONE_NODE).printed(worldOf(3));
        run(settings + MPIEXEC + TWO_NODES).printed(worldOf(2, 1));
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_4", "OPEN_MPI_4"})
    void aUserWithNoHomeRunsItReadOnlyWhenTheCheckoutIsGone(Mpi mpi) throws Exception {
        Needs.root();
        write("as-guest", """
                set -e
                mount -t tmpfs none %s
                mount --bind -o ro 'my tools' 'my tools'
                exec setpriv --reuid nobody --regid nogroup --clear-groups env -i PATH=/usr/bin JAVA_HOME=%s "$@"
                """.formatted(CHECKOUT, THIS_JDK));
        String asGuest = "chmod 755 . app 'my tools'; unshare -m bash as-guest " + build(mpi) + MPIEXEC;

        run(asGuest + ONE_NODE).printed(worldOf(3));
        run(asGuest + TWO_NODES).printed(worldOf(2, 1));
    }

    @Test
    void aPathThatJavaCannotLoadFromIsNamed() throws Exception {
        String from = "to=$(printf '%s'); mkdir \"$to\"; cp -al wireup/. \"$to\"; \"$to\"/compat/mpiexec echo ran 2>&1"
                + " | LC_ALL=C sed 's,/.*/lib;,LIB;,'";

        run(from.formatted("\\303\\251:\\342\\202\\254!")).printed("ran");
        for (String name : List.of("latin\\351", "\\360\\237\\230\\200")) {
            run(from.formatted(name))
                    .printed("wireup: Java cannot load from LIB; move Wireup to a path that is UTF-8 and has no emoji"
                            + " or other character beyond U+FFFF");
        }
    }

    @Test
    void itHasOneTopFolderThatAllCanReadAndOnlyRootCanWrite() throws Exception {
        assertThat(run("tar --numeric-owner -tvf " + TARBALL).ok().lines())
                .isNotEmpty()
                .allMatch(entry -> entry.matches(".(rwxr-xr-x|rw-r--r--) 0/0 .*:\\d\\d " + TOP + "/.*"));
    }

    @Test
    void unpackingKeepsTheClassDataArchiveUsable() throws Exception {
        String mapsIt = "JAVA_HOME=" + THIS_JDK + MPIEXEC
                + "sh -c 'grep -q /wireup.jsa /proc/$PPID/maps && echo mapped || echo ignored'";

        run(mapsIt).printed("mapped");
        run("touch -d yesterday wireup/lib/wireup.jar; " + mapsIt).printed("ignored");
        run("rm wireup/lib/wireup.jsa; " + mapsIt).printed("ignored");
    }

    @Test
    void javaHomeOrElsePathChoosesTheJavaOfEveryNode() throws Exception {
        List<String> homes = run("for home in " + THIS_JDK + " /usr/lib/jvm/*/; do grep -qsE"
                        + " '^JAVA_VERSION=\"(1[7-9]|[2-9][0-9])' $home/release && realpath $home; done | sort -u")
                .lines();
        String job = MPIEXEC + "-launcher fork -hosts a,b /bin/sh -c '/bin/readlink /proc/$PPID/exe'";

        assertThat(homes).isNotEmpty();
        for (String home : homes) {
            String java = home + "/bin/java";
            run("JAVA_HOME=" + home + job).printed(java, java);
            run("unset JAVA_HOME; PATH=" + home + "/bin" + job).printed(java, java);
        }
        assertThat(run("unset JAVA_HOME; PATH=/nonexistent" + job)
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
        String tooOld = "/java: it is Java " + major + "; install Java 17 or newer, or set ";

        for (String choice :
                List.of("JAVA_HOME=old/" + bin + "/..", "JAVA_HOME= PATH=$PWD/links", "WIREUP_JAVA=links/java")) {
            assertThat(run("chmod +x links/java; " + choice + MPIEXEC + "true")
                            .failed(1, "cannot run ")
                            .stderr())
                    .hasLineCount(1)
                    .contains(tooOld + (choice.startsWith("WIREUP") ? "WIREUP_JAVA" : "JAVA_HOME"));
        }
    }

    @Test
    void anOldJavaWithoutAReleaseFileIsKnownByItsPrograms() throws Exception {
        String job = "JAVA_HOME=old" + MPIEXEC + "true";
        run("mkdir -p old/{bin,lib}; touch old/bin/rmid; install /dev/stdin old/bin/java <<<'exec " + THIS_JDK
                        + "/bin/java \"$@\"'")
                .ok();

        run(job).printed();
        assertThat(run("touch old/lib/libjava.so; " + job)
                        .failed(1, "cannot run ")
                        .stderr())
                .endsWith("/old/bin/java: it is too old; install Java 17 or newer, or set JAVA_HOME\n");
    }

    @Test
    void aRelativeFolderOnPathIsRelativeToTheUser() throws Exception {
        run("ln -s " + THIS_JDK + " jdk; trap 'rm jdk' EXIT; JAVA_HOME= PATH=jdk/bin" + MPIEXEC + "/bin/echo ran")
                .printed("ran");
    }

    @Test
    void manFindsThePagesByPathAndTheyHoldAllOfTheHelp() throws Exception {
        String man = "unset MANPATH; PATH=$PWD/wireup/compat:/usr/bin LC_ALL=C man --warnings ";
        String mpiexec = run(man + "mpiexec").ok().stdout();
        String pages = bare(run(man + "wireup").ok().stdout() + mpiexec);

        assertThat(run("wireup/bin/wireup --help").ok().lines())
                .hasSizeGreaterThan(40)
                .allSatisfy(line -> assertThat(pages).contains(bare(line.replace("Usage:", ""))));
        assertThat(run(man + "mpirun").ok().stdout()).isEqualTo(mpiexec);
    }

    @Test
    void everyBundledLibraryHasANotice() throws Exception {
        String notices = Files.readString(folder.resolve("wireup/share/doc/wireup/licenses/README.md"));
        List<String> packages = Pattern.compile("`([a-z0-9.]+)`")
                .matcher(notices)
                .results()
                .map(match -> match.group(1))
                .toList();

        try (var jar = new ZipFile(folder.resolve("wireup/lib/wireup.jar").toFile())) {
            assertThat(jar.stream().map(ZipEntry::getName))
                    .filteredOn(name -> name.endsWith(".class") && !name.startsWith("dev/wireup/"))
                    .isNotEmpty()
                    .allMatch(name ->
                            packages.stream().anyMatch(each -> name.startsWith(each.replace('.', '/') + "/")));
        }
    }

    @Test
    void itHoldsTheManualAndItsExamples() throws Exception {
        run("for part in README.md docs examples; do diff -r " + CHECKOUT
                        + "/$part wireup/share/doc/wireup/$part; done")
                .printed();
    }

    /** Where the help has quotes and colons, the pages have bold type. */
    private static String bare(String text) {
        return text.replaceAll("[\\s\":]", "");
    }
}
