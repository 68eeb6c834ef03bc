package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The tarball, unpacked outside the checkout under a name with spaces, and reached through the link ./wireup. */
class TarballIT extends MpiFixture {
    private static final String TOP = "wireup-" + System.getProperty("wireup.version");
    private static final Path TARBALL = CHECKOUT.resolve("launcher/target/" + TOP + ".tar.gz");
    private static final String MPIEXEC = " wireup/compat/mpiexec ";
    private static final String ONE_NODE = "-n 3 ./app world";
    private static final String TWO_NODES = "-launcher fork -hosts a:2,b:1 ./app world";

    @TempDir
    static Path unpacked;

    @BeforeAll
    static void unpack() throws Exception {
        var tar = new ProcessBuilder("tar", "-xpf", TARBALL.toString(), "-C", unpacked.toString());
        assertThat(tar.inheritIO().start().waitFor()).isZero();
    }

    @BeforeEach
    void link() throws Exception {
        run("mkdir 'my tools' && cp -al " + unpacked + "/* 'my tools' && ln -s 'my tools'/" + TOP + " wireup")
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
                exec setpriv --reuid nobody --regid nogroup --clear-groups env -i PATH=/usr/bin "$@"
                """.formatted(CHECKOUT));
        String asGuest = "chmod 755 . app 'my tools'; unshare -m bash as-guest " + build(mpi) + MPIEXEC;

        run(asGuest + ONE_NODE).printed(worldOf(3));
        run(asGuest + TWO_NODES).printed(worldOf(2, 1));
    }

    @Test
    void aPathThatJavaCannotLoadFromIsNamed() throws Exception {
        String from = "to=$(printf '%s'); mkdir \"$to\"; cp -al wireup/. \"$to\"; \"$to\"/compat/mpiexec echo ran 2>&1"
                + " | LC_ALL=C sed 's,/.*/lib;,LIB;,'";

        run(from.formatted("\\303\\251 \\342\\202\\254!")).printed("ran");
        run("export JAVA_HOME=" + System.getProperty("java.home") + "; " + from.formatted("a:b"))
                .printed("ran");
        assertThat(run("JAVA_HOME= PATH=/nonexistent a:b/compat/mpiexec true")
                        .failed(1, "cannot run java")
                        .stderr())
                .contains("Wireup's own cannot run from a path with a colon");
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
    void itIsUnder60Megabytes() throws Exception {
        assertThat(Files.size(TARBALL)).isLessThan(60_000_000);
    }

    @Test
    void theRuntimeHasItsLicences() {
        assertThat(folder.resolve("wireup/lib/runtime/legal/java.base/ASSEMBLY_EXCEPTION"))
                .isNotEmptyFile();
        assertThat(folder.resolve("wireup/share/doc/wireup/licenses/GPL-2.0.txt"))
                .isNotEmptyFile();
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
        run("for part in README.md CONTRIBUTING.md config/public-api.txt docs examples; do diff -r " + CHECKOUT
                        + "/$part wireup/share/doc/wireup/$part; done")
                .printed();
    }

    /** Where the help has quotes and colons, the pages have bold type. */
    private static String bare(String text) {
        return text.replaceAll("[\\s\":]", "");
    }
}
