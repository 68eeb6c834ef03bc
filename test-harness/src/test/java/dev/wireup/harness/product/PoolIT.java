package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pool's life, and which jobs it takes. */
class PoolIT extends PoolFixture {
    private static final String SHOW_SHELL = "sh -c 'umask; pwd; echo $MARK; nice; grep"
            + " Cpus_allowed_list /proc/self/status;"
            + " grep -E \"^Sig(Blk|Ign)\" /proc/self/status; cat /proc/self/limits'";

    @Test
    void aJobGetsTheLinksOfOneThatSucceededAndNotOfOneThatFailed() throws Exception {
        startPool(TWO_NODES);
        String links = jobThatPrintsLinks();

        List<String> lines = run(pooled + links + links + "mpiexec --pmi pmi -n 1 false; " + links)
                .lines();

        assertThat(lines).hasSize(3).allMatch(line -> line.matches("\\d+ \\d+"));
        assertThat(lines.get(1)).isEqualTo(lines.get(0));
        assertThat(lines.get(2)).isNotEqualTo(lines.get(0));
    }

    @Test
    @Tag("slow")
    void aHostThatASpawnHasAskedForCannotComeToTheNextJob() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();
        write("login", "#!/bin/sh\n[ $1 != z ] || exit 255\nshift; exec sh -c \"$*\"\n");
        run("chmod +x login").ok();
        startPool("-launcher ssh -launcher-exec ./login -iface lo -hosts a");
        String links = jobThatPrintsLinks();

        List<String> lines = run(pooled + links + Mpi.MPICH_5.settings()
                        + " mpiexec -n 1 ./app spawn 1 add-host=z -- self child; " + links)
                .lines();

        assertThat(lines).hasSize(3).element(1).isEqualTo("refused");
        assertThat(lines.get(2)).isNotEqualTo(lines.get(0));
    }

    /** The rank's parent is the shepherd, whose parent is the daemon's JVM. */
    private String jobThatPrintsLinks() throws Exception {
        write("links", """
                ls -l /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/fd | sed -n 's/.*socket:.\\(.*\\)./\\1/p' >sockets
                awk '$4 == "01" { print $10 }' /proc/net/tcp* | grep -Fxf sockets | sort | xargs
                """);
        return "mpiexec --pmi pmi -n 1 sh links; ";
    }

    @Test
    @Tag("native")
    @Tag("smoke")
    void startsListsAndStops() throws Exception {
        // The command substitution would wait for a pool that kept its caller's streams.
        run("said=$(wireup pool start --name " + name + " --warm-up 1 " + TWO_NODES + " 2>&1 5>&1) && [ -z \"$said\" ]")
                .ok();
        run(pooled + "mpiexec -n 3 echo hello").printed("hello", "hello", "hello");

        assertThat(listed()).matches("pid \\d+, Wireup .*, 2 nodes; jobs: 0 running, 1 done, 0 started cold\n");
        run("wireup pool start --name " + name).failed(1, "the pool " + name + " is running already");
        Running job =
                start(pooled + "mpiexec sh -c 'echo ready; exec sleep 100'").awaitReady(4);
        run("wireup pool stop --name " + name).printed();
        job.finish().failed(143, "the job on HOST was ended by the stop of the pool " + name);
        assertThat(processes()).isEmpty();
        assertThat(listed()).isEmpty();
        run("wireup pool stop --name " + name).failed(1, "the pool " + name + " is not running");
    }

    @Test
    @Tag("native")
    void aPoolThatCannotStartSaysWhy() throws Exception {
        String start = "wireup pool start --name " + name;
        run(start + " -launcher ssh -launcher-exec false -iface lo -hosts a").failed(1, "cannot start the daemon on a");
        run(start + " -l").failed(2, "-l is for a job");
        run("wireup pool start --name a/b").failed(2, "--name needs up to 64 letters");
        run("wireup pool start").failed(2, "wireup pool start needs --name");
    }

    @Test
    void endsItselfOnlyWhenIdle() throws Exception {
        startPool("--idle-timeout 2");
        run(pooled + "mpiexec sleep 3 && mpiexec echo still here").printed("still here");

        await().until(() -> processes().isEmpty());
        assertThat(listed()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", TWO_NODES})
    @Tag("native")
    void ranksGetTheCallersShellAsIfCold(String hosts) throws Exception {
        startPool(hosts);
        String shell = "mkdir -p 'a b'; cd 'a b'; umask 057; ulimit -n 333;"
                + " ulimit -Ss 4096; ulimit -Sc 7; export MARK=$'\\xff';"
                + " nice -n 3 taskset -c 0 mpiexec -n 1 ";

        Result cold = run(shell + hosts + " " + SHOW_SHELL).ok();

        assertThat(cold.stdout()).startsWith("0057\n").contains("333");
        assertThat(run(pooled + shell + SHOW_SHELL)).isEqualTo(cold);
    }

    @Test
    @Tag("native")
    void aJobGetsThePoolsHostsEvenIfItStartsCold() throws Exception {
        write("hosts", "a slots=2\nb\nc\n");
        startPool("-launcher fork -f hosts");
        String show = " sh -c 'echo $PMI_RANK of $MPI_LOCALNRANKS'";

        run(pooled + "rm hosts; mpiexec" + show).printed("0 of 2", "1 of 2", "2 of 1", "3 of 1");
        run(pooled + "mpiexec -hosts c:2,A" + show).printed("0 of 2", "1 of 2", "2 of 1");
        run("WIREUP_POOL=" + name + " mpiexec --pmi libpmi" + show).printed("0 of 2", "1 of 2", "2 of 1", "3 of 1");
        assertThat(listed()).contains("2 done, 1 started cold (the last because it asked for tools or libpmi");
        run("WIREUP_POOL=" + name + " mpiexec --pmi pmi -launcher fork -hosts a,other" + show)
                .printed("0 of 1", "1 of 1");
        assertThat(listed()).contains("2 done, 2 started cold (the last because it had other hosts");
        copyAsAnotherVersion();
        assertThat(run("WIREUP_POOL=" + name + " other/compat/mpiexec" + show).lines())
                .hasSize(4);
    }

    @Test
    void whatThePoolCannotGiveStartsColdInSilence() throws Exception {
        Needs.root();
        startPool("");
        String mpiexec = " env WIREUP_POOL=" + name + " WIREUP_PMI=pmi mpiexec ";

        assertThat(run(TOOLS + "/in-cgroup 1G" + mpiexec + "cat /proc/self/cgroup")
                        .ok()
                        .stdout())
                .contains("/wireup-");
        run("unshare --uts sh -c 'hostname elsewhere;" + mpiexec + "hostname'").printed("elsewhere");
        run("SLURM_JOB_ID=7" + mpiexec + "true").printed();
        run(mpiexec + "-configfile <(echo echo piped)").printed("piped");
        run(mpiexec + "-outfile /dev/stdout echo named | cat").printed("named");
        run("umask 077;" + mpiexec + "--report report true; stat -c %a report").printed("600");
        assertThat(listed()).contains("0 done, 6 started cold");
    }

    @Test
    @Tag("native")
    void aPoolThatIsGoneFrozenOrOfAnotherVersionMeansOneLineAndAColdStart() throws Exception {
        startPool("");
        copyAsAnotherVersion();
        String job = "mpiexec --pmi pmi echo ran";
        Function<String, Result> notice =
                why -> new Result(0, "ran\n", "wireup: the pool " + name + " " + why + ", so this job starts cold\n");
        String named = "WIREUP_POOL=" + name + " ";
        long jvm = jvms().get(0).pid();

        assertThat(run(named + "other/compat/" + job)).isEqualTo(notice.apply("is of another version"));
        assertThat(run("kill -STOP " + jvm + "; " + named + job + " >>out; kill -CONT " + jvm + "; cat out"))
                .isEqualTo(notice.apply("does not answer"));
        run(pooled + job + " >>out; cat out").printed("ran", "ran");
        run("kill -STOP " + jvm + "; wireup pool stop --name " + name)
                .failed(1, "the pool " + name + " does not answer; its JVM has pid " + jvm);
        run("kill -KILL " + jvm).ok();
        await().until(() -> processes().isEmpty());
        assertThat(new File("/tmp").list()).noneMatch(file -> file.endsWith(name));
        assertThat(run(named + job)).isEqualTo(notice.apply("is not running"));
    }

    @Test
    void anotherUserCannotReachItOrPoseAsIt() throws Exception {
        Needs.root();
        run("cp -a " + PRODUCT + " product; chmod -R a+rX .; chmod 1777 tmp;"
                        + " umask 0; wireup pool start --warm-up 0 --name " + name)
                .ok();
        String stranger = " setpriv --reuid nobody --regid nogroup --clear-groups ";
        String socket = "/tmp/wireup-pool-0-" + name;
        write("stop", """
                use IO::Socket::UNIX;
                $SIG{PIPE} = 'IGNORE';
                $socket = IO::Socket::UNIX->new(shift) or print("$!\\n"), exit;
                print $socket "wireup-pool 1 stop\\0\\0";
                print <$socket> // "no answer\\n";
                """);

        run(stranger + "perl stop " + socket).printed("Permission denied");
        run("chmod 666 " + socket + ";" + stranger + "perl stop " + socket).printed("no answer");
        Result lured = run("theirs=/tmp/wireup-pool-$(id"
                + " -u nobody)-" + name + "; ln " + socket + " $theirs; WIREUP_POOL=" + name
                + stranger + "product/compat/mpiexec --pmi pmi id -un; rm $theirs");
        assertThat(lured.stdout()).isEqualTo("nobody\n");
        assertThat(lured.stderr()).contains("is another user's");
        assertThat(listed()).contains("0 done, 0 started cold");
        assertThat(run("perl stop " + socket).ok().stdout()).contains("Wireup");
    }

    @Test
    void theManualsCtestAndPytestRunInThePool() throws Exception {
        String settings = build(Mpi.MPICH_4);
        run("mkdir build tests").ok();
        write("build/CTestTestfile.cmake", """
                add_test(two mpiexec -n 2 ../app world)
                add_test(three mpiexec -n 3 ../app world)
                """);
        write("tests/test_app.py", """
                from subprocess import check_output

                def test_world():
                    assert b"size=4" in check_output(["mpiexec", "-n", "4", "./app", "world"])
                """);
        String example = ManualPages.blocks("docs/running/build-tools.md", "sh").stream()
                .filter(block -> block.startsWith("wireup pool start"))
                .findFirst()
                .orElseThrow()
                .replace("start --name ci", "start --warm-up 0 --name ci")
                .replace("wireup pool stop", "wireup pool list; wireup pool stop")
                .replaceAll("\\bci\\b", name);

        assertThat(run("set -e; python3() { /usr/bin/python3 \"$@\"; }; export " + settings + "\n" + example)
                        .ok()
                        .stdout())
                .contains("100% tests passed", "1 passed")
                .containsPattern(name + ": .* 3 done, 0 started cold");

        String readme = ManualPages.blocks("README.md", "sh").get(0).replace("run --", "run --warm-up 0 --");
        assertThat(run("export " + settings + "\n" + readme).ok().stdout()).contains("100% tests passed");
    }

    @Test
    void aLinkToADescriptorMeansTheCallersAndNotThePools() throws Exception {
        startPool("");

        run("ln -s /dev/fd/99 link; WIREUP_POOL=" + name + " mpiexec -outfile link echo hi 99>file; cat file")
                .printed("hi");
        assertThat(listed()).contains("0 done, 1 started cold");
    }

    @Test
    void aPoolWhoseFolderHasGoneSendsJobsCold() throws Exception {
        startPool("");

        assertThat(run("rm -r tmp/wireup-*; WIREUP_POOL=" + name + " mpiexec echo ran"))
                .isEqualTo(new Result(
                        0,
                        "ran\n",
                        "wireup: the pool " + name + " has lost its temporary folder, so this job starts cold\n"));
    }

    @Test
    void aPoolThatEndsLeavesItsSuccessorsSocket() throws Exception {
        startPool("");
        ProcessHandle first = jvms().get(0);
        String frontEnd = listed().replaceFirst("(?s)pid (\\d+),.*", "$1");
        run("rm /tmp/wireup-pool-$(id -u)-" + name).ok();
        startPool("");

        run("kill " + frontEnd).ok();
        await().until(() -> !first.isAlive());

        run(pooled + "mpiexec echo ran").printed("ran");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", TWO_NODES})
    void ranksAreTunedAsTheirCallerIs(String hosts) throws Exception {
        startPool(hosts);
        String job = " mpiexec --pmi pmi -n 1 sh -c 'cat /proc/self/personality /proc/self/oom_score_adj; ionice;"
                + " chrt -p 0 | grep -o SCHED.*'";

        for (String tuner : List.of("setarch -R", "choom -n 500 --", "ionice -c 3", "chrt -b 0")) {
            Result cold = run(tuner + job).ok();
            assertThat(run("WIREUP_POOL=" + name + " " + tuner + job)).isEqualTo(cold);
        }
    }

    @Test
    void practiceJobsObeyNothingThatIsMeantForTheUsers() throws Exception {
        run("OMPI_MCA_orte_output_filename=out wireup pool start --warm-up 1 --name " + name
                        + " -launcher fork -hosts a -map-by slot:PE=2")
                .printed();

        assertThat(folder.resolve("out")).doesNotExist();
    }

    @Test
    void aJobWithMoreFilesThanThePoolHasRoomForStartsCold() throws Exception {
        run("ulimit -n 256; wireup pool start --warm-up 0 --name " + name).printed();

        run("WIREUP_POOL=" + name + " mpiexec -n 47 --output-filename out true").printed();
        assertThat(listed()).contains("1 started cold (the last because the pool had no room for it)");
    }

    @Test
    void aLostNodeTakesNoneWithItThatIsBelowItInTheTree() throws Exception {
        write("login", "#!/bin/sh\n[ ! -e ~/down ] || exit 255\nshift; exec sh -c \"$*\"\n");
        run("chmod +x login").ok();
        startPool("-launcher ssh -launcher-exec ./login -iface lo --tree kary:1 -hosts a,b");
        long first = Long.parseLong(run(pooled + "mpiexec -hosts a sh -c 'ps -o ppid= $PPID'")
                .ok()
                .stdout()
                .strip());
        Running job = start(pooled + "mpiexec -hosts b sh -c 'echo ready; exec sleep 100'")
                .awaitReady(1);

        write("down", "");
        ProcessHandle.of(first).orElseThrow().destroyForcibly();
        await().until(() -> listed().contains("lost"));

        run(pooled + "mpiexec -hosts b echo ran").printed("ran");
        await().until(() -> listed().contains("(1 lost, such as a); jobs: 1 running"));
        run("rm down").ok();
        await().until(() -> !listed().contains("lost"));
        run(pooled + "mpiexec -hosts a echo mended").printed("mended");
        run("wireup pool stop --name " + name).printed();
        job.finish().failed(143, "the job on HOST was ended by the stop of the pool");
    }

    @Test
    void aFileThatAJobWroteCanBeRunAtOnce() throws Exception {
        startPool("");

        run(pooled + "touch x; chmod +x x; for i in {1..100}; do mpiexec cat /bin/true >x && ./x || exit; done")
                .printed();
    }

    private void copyAsAnotherVersion() throws Exception {
        run("cp -a " + PRODUCT
                        + " other; sed -i 's/wireup-build-./wireup-build-x/g' other/compat/mpiexec other/bin/wireup")
                .ok();
    }

    @Test
    void theCapsOfItsHostfileHold() throws Exception {
        write("hosts", "a slots=1 max_slots=1\nb slots=1 max_slots=2\n");
        startPool("-launcher fork -f hosts");

        run(pooled + "mpiexec -n 3 printenv MPI_LOCALNRANKS").printed("1", "2", "2");
        Result cold = run("mpiexec -launcher fork -f hosts -n 4 true");
        assertThat(cold.status()).isEqualTo(2);
        assertThat(run("WIREUP_POOL=" + name + " mpiexec -n 4 true")).isEqualTo(cold);
    }
}
