package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Hosts behind a real sshd on loopback, whose logins do not see Wireup's folder unless the host's name starts with
 * "full". They share a home. A test's own file "profile" runs in each login, where NODE is the host's name.
 */
@Tag("network")
class SentCopyIT extends MpiFixture {
    private static final String OPTIONS = " -iface lo -launcher-exec ~/hop ";
    private static final String MPIEXEC = " mpiexec" + OPTIONS;
    private static final String COPY = "~/.cache/wireup/copies/*/wireup";

    /** Prints the folder that the rank's daemon runs from, with the test's own left out. */
    private static final String WHERE =
            " sh -c 'readlink /proc/$PPID/cwd | sed \"s,^$HOME/,,; s,/[^/]*+[^/]*/wireup/lib$,,\"'";

    private static final String IN_HOME = ".cache/wireup/copies";
    private static final String IN_VAR_TMP = "/var/tmp/wireup-copies-0";
    private static final String IF_RECEIVING = "[[ $SSH_ORIGINAL_COMMAND != *' receive '* ]] || ";

    private Running sshd;

    @BeforeEach
    void startSshd() throws Exception {
        Needs.root();
        write("profile", "");
        write("hop", "#!/bin/sh\nexec %s/bin/ssh -oSetEnv=NODE=\"$1\" \"$@\"\n".formatted(folder));
        write("login", """
                #!/usr/bin/env -S unshare -m bash
                mount --bind ~/var-tmp /var/tmp
                [[ $NODE == full* ]] || mount -t tmpfs none %s
                source ~/profile
                exec ${LOGIN_SHELL:-bash} -c "$SSH_ORIGINAL_COMMAND"
                """.formatted(PRODUCT));
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        sshd = start("chmod +x hop login; mkdir var-tmp; exec " + TOOLS + "/sshd 127.0.0.1 " + port
                        + " -o ForceCommand=$HOME/login -o AcceptEnv=NODE -o MaxStartups=100")
                .awaitReady(1);
    }

    @AfterEach
    void stopSshd() {
        if (sshd != null) {
            sshd.process().destroy();
        }
    }

    @Test
    void aHostIsSentWireupOnceAndThenTakesOneLogin() throws Exception {
        write("profile", "printf 'Welcome, with no line end'; echo Mind the quota >&2; LOGIN_SHELL=tcsh");

        run(build(Mpi.MPICH_4) + MPIEXEC + "-hosts a:2,full:1 ./app world").printed(worldOf(2, 1));
        assertThat(takeLogins()).containsExactlyInAnyOrder("full usual", "a usual", "a start", "a receive", "a start");

        run(MPIEXEC + "-hosts a,full" + WHERE).printed(IN_HOME, PRODUCT + "/lib");
        assertThat(takeLogins()).containsExactlyInAnyOrder("full usual", "a resume");

        run("truncate -s 1000 " + COPY + "/lib/wireup-exec;" + MPIEXEC + "-hosts a echo ran")
                .printed("ran");
        assertThat(takeLogins()).containsExactly("a resume", "a receive", "a start");
    }

    @Test
    void theRanksPathsIntoWireupsFolderAreTheCopys() throws Exception {
        String show = " sh -c 'for each in $I_MPI_PMI_LIBRARY $LD_PRELOAD $MINE $(command -v mpirun); do"
                + " test -e $each && echo ${each#$HOME/.cache/wireup/copies/*/wireup/}; done'";

        run(MPIEXEC + "--pmi libpmi --stream-buffering 0 -genv MINE " + PRODUCT + "/lib/jvm.options -hosts a" + show)
                .printed("lib/libpmi.so", "lib/preload/libwireup-unbuffered.so", "lib/jvm.options", "compat/mpirun");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "touch -r lib/wireup.jar ~/then; printf X | dd of=lib/wireup.jar bs=1 seek=99 conv=notrunc status=none;"
                        + " touch -r ~/then lib/wireup.jar",
                "rm lib/wireup-exec",
                "touch lib/planted.so",
                "chmod -x bin/wireup",
                "chmod o+w lib",
                "chown nobody lib/jvm.options",
                "rm ../digest ../checked"
            })
    void aDamagedCopyIsSentAgain(String damage) throws Exception {
        run(MPIEXEC + "-hosts a true && cd " + COPY + " && " + damage).ok();
        takeLogins();

        run(MPIEXEC + "-hosts a" + WHERE).printed(IN_HOME);
        assertThat(takeLogins()).containsExactly("a resume", "a receive", "a start");
    }

    @Tag("slow")
    @Test
    void aCopyThatWasOnlyTouchedOrIsReadOnlyStillServes() throws Exception {
        run(MPIEXEC + "-hosts a true; touch " + COPY + "/lib/*").ok();
        takeLogins();
        write("profile", "mount --bind -o ro ~/.cache ~/.cache");

        run(MPIEXEC + "-hosts a" + WHERE).printed(IN_HOME);
        assertThat(takeLogins()).containsExactly("a resume");
    }

    @Tag("slow")
    @Test
    void jobsAndHostsThatShareAHomeUnpackOneCopy() throws Exception {
        write("tar", "#!/bin/sh\necho $NODE >>~/unpacked; exec /usr/bin/tar \"$@\"\n");
        // German writes fractions with a comma.
        write("profile", "PATH=~/tools:$PATH; export LOCPATH=~/tools LC_NUMERIC=de_DE");

        run("install -D tar tools/tar; localedef -i de_DE -f ISO-8859-1 tools/de_DE || exit; for job in 1 2; do"
                        + MPIEXEC + "-hosts a$job,b$job,c$job echo ran & done; wait")
                .printed("ran", "ran", "ran", "ran", "ran", "ran");
        assertThat(Files.readAllLines(folder.resolve("unpacked"))).hasSize(1);
    }

    @Tag("slow")
    @Test
    void withoutLocksHostsThatShareAHomeStillEndWithOneCopy() throws Exception {
        write("profile", "mount --bind ~/no-locks /usr/bin/flock");

        run("install /dev/stdin no-locks <<<'exit 65';" + MPIEXEC + "-hosts a,b,c echo ran; ls -d " + IN_HOME
                        + "/*/ | wc -l")
                .printed("ran", "ran", "ran", "1");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "mkdir -p ~/.cache; mount -t tmpfs -o size=1m,mode=700 none ~/.cache",
                "mkdir -p ~/.cache; mount -t tmpfs -o nr_inodes=12,mode=700 none ~/.cache",
                "mkdir -p ~/.cache; mount -t tmpfs -o ro,mode=700 none ~/.cache",
                "mkdir -p ~/.cache; mount -t tmpfs -o noexec,mode=700 none ~/.cache",
                "mkdir -p ~/.cache; chmod 777 ~/.cache",
                "mkdir -p ~/.cache/wireup/copies; chown nobody ~/.cache/wireup/copies",
                "mkdir -p ~/.cache/wireup ~/mine; ln -sfn ~/mine ~/.cache/wireup/copies;"
                        + " chown -h nobody ~/.cache/wireup/copies",
                "export XDG_CACHE_HOME=~/absent"
            })
    void anUnfitHomeGivesWayToVarTmp(String trouble) throws Exception {
        write("profile", trouble);

        run(MPIEXEC + "-hosts a" + WHERE).printed(IN_VAR_TMP);
        takeLogins();
        run(MPIEXEC + "-hosts a" + WHERE).printed(IN_VAR_TMP);
        assertThat(takeLogins()).containsExactly("a resume");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"tcsh", "zsh"})
    void aReadOnlyFolderWithAnOddNameAndNoCompatIsSentWithoutPathOrAwk(String shell) throws Exception {
        write("profile", "mount -t tmpfs none ~/bin; mount --bind /dev/null /usr/bin/awk; LOGIN_SHELL=" + shell);
        String job = "PATH=/nonexistent bin/wireup*/bin/wireup run -genv PATH /usr/bin" + OPTIONS + "-hosts a" + WHERE;

        run("cp -r " + PRODUCT + " bin/\"wireup's new!\"; rm -r bin/wireup*/compat; chmod -R a-w bin/wireup*; " + job)
                .printed(IN_HOME);
        assertThat(run("WIREUP_CACHE=/proc " + job)
                        .failed(1, "cannot start the daemon on a")
                        .stderr())
                .containsPattern("lacks this Wireup at '" + folder + "/bin/wireup.*s new.*/bin/wireup', and");
    }

    @Tag("slow")
    @Test
    void aUmaskThatLetsTheGroupWriteDoesNotMakeASharedHomeUnfit() throws Exception {
        run("umask 002;" + MPIEXEC + "-hosts a" + WHERE).printed(IN_HOME);
    }

    @Tag("slow")
    @Test
    void aCacheThatAnotherUserCouldChangeIsNotRunFrom() throws Exception {
        String job = "WIREUP_CACHE=~/\"it's my cache!\"" + MPIEXEC + "-hosts a" + WHERE;
        run(job).printed("it's my cache!/wireup-copies-0");

        assertThat(run("chmod g+w it*; " + job)
                        .failed(1, "cannot start the daemon on a")
                        .stderr())
                .contains("no folder can hold it", "cache!/wireup-copies-0 could be changed by another user");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "head -c 3000000",
                "dd bs=1M count=3 iflag=fullblock; tr a b",
                "dd bs=1M count=20 iflag=fullblock; dd bs=1 count=1 >/dev/null; printf '#'; cat"
            })
    void aTransferThatIsCutOrChangedLeavesNothing(String trouble) throws Exception {
        write("profile", IF_RECEIVING + "exec < <(exec 2>/dev/null; " + trouble + ")");

        assertThat(run("WIREUP_CACHE=~/var-tmp" + MPIEXEC + "-hosts a true")
                        .failed(1, "cannot start the daemon on a")
                        .stderr())
                .contains("is incomplete");
        run("ls var-tmp/*").printed("lock");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"-hosts slow", "--tree kary:1 -hosts full,slow"})
    void theJoinTimeoutWaitsForATransferThatAdvances(String hosts) throws Exception {
        write(
                "profile",
                IF_RECEIVING + "exec < <(for _ in {1..15}; do dd bs=1M count=1 iflag=fullblock status=none;"
                        + " sleep 1; done; cat)");

        run(MPIEXEC + "--join-timeout 8 " + hosts + " true").printed();
    }

    @Tag("slow")
    @Test
    void aTransferThatStallsEndsTheJobAndIsRemoved() throws Exception {
        write("profile", IF_RECEIVING + "exec < <(head -c 3000000; while kill -0 $PPID; do sleep 0.1; done 2>&-)");

        assertThat(run(MPIEXEC + "--join-timeout 12 -hosts a true")
                        .failed(1, "cannot start the daemon on a: no answer within 12 s")
                        .stderr())
                .contains("was being sent a copy of Wireup, and no more of it comes");
        await().untilAsserted(() -> run("ls " + IN_HOME).printed("lock"));
    }

    @Tag("slow")
    @Test
    void daemonsSendTheirOwnCopiesOnDownTheTree() throws Exception {
        write("profile", "mkdir -p ~/$NODE; export XDG_CACHE_HOME=~/$NODE");

        run(MPIEXEC + "--tree kary:1 -hosts a,b,full,c" + WHERE)
                .printed("a/wireup/copies", "b/wireup/copies", "c/wireup/copies", PRODUCT + "/lib");
        run("ls [abc]/wireup/copies | grep used | sort -u | wc -l;"
                        + " grep receive logins | cut -d' ' -f1 | sort -u | wc -l")
                .printed("1", "3");
    }

    @Tag("slow")
    @Test
    void anotherBuildAtTheSamePathGivesWayAndTheRightOneIsTakenAgain() throws Exception {
        run("cp -a " + PRODUCT + " other; sed -i 's/wireup-build-./wireup-build-_/g' other/bin/wireup")
                .ok();
        write("profile", "mount --bind ~/other " + PRODUCT);
        run(MPIEXEC + "-hosts full" + WHERE).printed(IN_HOME);
        takeLogins();

        write("profile", "");
        run(MPIEXEC + "-hosts full" + WHERE + ";" + MPIEXEC + "-hosts full true")
                .printed(PRODUCT + "/lib");
        assertThat(takeLogins()).containsExactly("full resume", "full usual");
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '"', textBlock = """
            LOGIN_SHELL='setarch linux32 bash'  # A=1                # install this host's build at the same path
            mount --bind /dev/null /usr/bin/tar # A=1                # this host has no tar
            exec </dev/null                     # A=1                # the remote shell passes no stdin on
            true                                # WIREUP_CACHE=none  # bin/wireup: No such file or directory
            true                                # WIREUP_CACHE=here  # WIREUP_CACHE must be an absolute path or 'none'
            """)
    void whatKeepsACopyAwayIsNamed(String profile, String variable, String message) throws Exception {
        write("profile", profile);

        assertThat(run(variable + MPIEXEC + "-hosts a true")
                        .failed(1, "cannot start the daemon on a")
                        .stderr())
                .contains(message)
                .hasLineCount(1);
    }

    @Tag("slow")
    @Test
    void anOrdinaryUserWithNoHomeAndNoJavaRunsTheCopyWithItsStartUpCache() throws Exception {
        write("profile", """
                mount -t tmpfs none /usr/lib/jvm; cd /; export HOME=/nonexistent TMPDIR=/var/tmp
                LOGIN_SHELL='setpriv --reuid nobody --regid nogroup --clear-groups dash'
                """);

        run("chmod 1777 var-tmp;" + MPIEXEC + "-wdir / -hosts a sh -c 'grep -o -m 1 \"copies.*jsa\" /proc/$PPID/maps'"
                        + " | sed 's,/.*/, ,'")
                .printed("copies-65534 classes.jsa");
    }

    @Tag("slow")
    @Test
    void aHostWithACopyThatIsDownIsNamedWithSshsWords() throws Exception {
        run(MPIEXEC + "-hosts a true").ok();

        assertThat(run("sed -i 's/Host closed/Host a/' keys/config;" + MPIEXEC + "-hosts a true")
                        .failed(1, "cannot start the daemon on a: ssh: connect to host")
                        .stderr())
                .endsWith("(hop exited with status 255)\n");
    }

    @Tag("slow")
    @Test
    void oldCopiesGoUnlessTheyAreInUse() throws Exception {
        Running job = start("exec" + MPIEXEC + "-hosts a sh -c 'echo ready; exec sleep 100'")
                .awaitReady(1);

        run("cd " + IN_HOME + "; running=$(echo *.used); touch -d '9 days ago' $running;"
                        + " for age in 1 2 3 4; do mkdir v$age; touch -d \"$age days ago\" v$age.used; done;"
                        + " mkdir part.dead; touch -d '2 days ago' part.dead; cp -r " + PRODUCT + " ~/'a new one';"
                        + " echo 'mount -t tmpfs none ~/a\\ new*' >~/profile; ~/a\\ new*/compat/mpiexec" + OPTIONS
                        + "-hosts a true; ls -d v* part* 2>&-; ls -d *+*/ | wc -l")
                .printed("v1", "v1.used", "v2", "v2.used", "2");
        job.process().destroy();
    }

    @Tag("slow")
    @Test
    void aPoolAndTheDoctorRunFromCopies() throws Exception {
        run("wireup pool start --name sent$$ --warm-up 2" + OPTIONS
                        + "-hosts a,b; trap 'wireup pool stop --name sent$$' EXIT;"
                        + " : >logins; WIREUP_POOL=sent$$ mpiexec " + PRODUCT + "/lib/wireup-probe 1; cat logins")
                .printed("ok", "ok");
        assertThat(run("wireup doctor" + OPTIONS + "a").ok().stdout()).contains("PMI-2 works", "libpmix starts");
    }

    @Tag("slow")
    @Test
    void aHostThatASpawnAddsIsSentWireup() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();

        run(Mpi.MPICH_5.settings() + MPIEXEC + "./app spawn 1 add-host=x -- ./app quiet")
                .printed("children 1");
        assertThat(takeLogins()).contains("x receive");
    }

    @Tag("slow")
    @Test
    void aSpareHostIsSentWireupAtARestart() throws Exception {
        Result result = run(MPIEXEC + "--max-restarts 1 --spare-hosts spare -hosts full sh -c"
                + " '[ $PMI_HOSTNAME = spare ] || { kill -9 $PPID; exec sleep 100; }'");
        assertThat(result.status()).as(result.stderr()).isZero();
        assertThat(takeLogins()).contains("spare receive");
    }

    @Tag("slow")
    @Test
    void openMpiRunsFromACopyAndItsRanksGetNoDescriptorOfTheCaches() throws Exception {
        run(build(Mpi.OPEN_MPI_4) + MPIEXEC + "-hosts a:2,b:1 ./app world").printed(worldOf(2, 1));
        assertThat(run(MPIEXEC + "-hosts a ls -l /proc/self/fd").ok().stdout()).doesNotContain("copies");
    }

    /** Each login since the last call, as its host and what it was for. */
    private List<String> takeLogins() throws IOException {
        List<String> lines = Files.readAllLines(folder.resolve("logins"));
        Files.delete(folder.resolve("logins"));
        assertThat(lines).as("no invitation is on a command line").noneMatch(line -> line.contains("invitation"));
        return lines.stream()
                .map(line -> line.split(" ", -1)[2] + " "
                        + (line.contains(" sh ") ? line.replaceAll(".* sh (\\w+) .*", "$1") : "usual"))
                .toList();
    }
}
