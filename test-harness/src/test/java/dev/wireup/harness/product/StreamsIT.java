package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamsIT extends ProductFixture {
    @Test
    void stdinReachesOneRankWhole() throws Exception {
        run("head -c 30000000 /dev/urandom >data; cat data | mpiexec cmp - data : wc -c")
                .printed("0");
        run("echo typed | mpiexec --stdin none cat").printed();
        run("echo typed | mpiexec -l --stdin 1 -n 2 cat").printed("[1] typed");
    }

    @Test
    void binaryOutputArrivesUnchangedOnBothStreams() throws Exception {
        run("head -c 9000000 /dev/urandom >data; mpiexec cat data : sh -c 'cat data >&2' >out 2>err;"
                        + " cmp data out && cmp data err")
                .printed();
    }

    @Test
    void labelledLinesStayWholeHoweverLongOrSlowEvenInOneFile() throws Exception {
        write("rank", """
                for size in 1 5000 70000 1000000; do
                    for stream in 1 2; do
                        { head -c $size /dev/zero | tr '\\0' $PMI_RANK; sleep 0.1; echo; } >&$stream
                    done
                done
                printf $PMI_RANK
                """);

        for (String redirection : List.of("2>&1", "2>err; cat <(echo) err")) {
            assertThat(run("mpiexec --tag-output -n 3 bash rank " + redirection)
                            .ok()
                            .lines())
                    .hasSize(27)
                    .allMatch(line -> line.matches("\\[0] 0+|\\[1] 1+|\\[2] 2+"), "one rank's line");
        }
    }

    @Test
    void aPatternStartsEachLineOfBothStreamsWithTheUsersOwnBytes() throws Exception {
        run("mpiexec -launcher fork -hosts a:2,b -prepend-pattern $'\\xe9%r@%h %p %g %% '"
                        + " sh -c 'printf o; echo e >&2' 2>&1")
                .printed(
                        "\u00e90@a 0 0 % o",
                        "\u00e91@a 0 0 % o",
                        "\u00e92@b 1 0 % o",
                        "\u00e90@a 0 0 % e",
                        "\u00e91@a 0 0 % e",
                        "\u00e92@b 1 0 % e");
    }

    @Test
    void aRanksTwoStreamsKeepTheirOrderInOneDestination() throws Exception {
        Result result = run("mpiexec bash -c 'for i in {1..500}; do echo $i >&$((i % 2 + 1)); done' 2>&1");

        assertThat(result.ok().stdout()).isEqualTo(run("seq 500").stdout());
    }

    @Test
    void aPromptIsShownBeforeItsAnswer() throws Exception {
        Running job = start("mpiexec sh -c 'printf \"name? \"; read name; echo hello $name' : true");

        job.readUntil("name? ");

        job.type("world\n").finish().printed("hello world");
    }

    @Test
    void patternsSendOutputToFiles() throws Exception {
        run("echo old | tee out.0 >errors; mpiexec -n 2 -outfile-pattern out.%r -errfile-pattern errors"
                        + " sh -c 'echo o$PMI_RANK; echo e$PMI_RANK >&2'; grep . out.* errors")
                .printed("out.0:o0", "out.1:o1", "errors:e0", "errors:e1");
        run("(ulimit -n 64; mpiexec -n 25 -outfile-pattern out.%r true 2>&-); cat out.0")
                .printed("o0");
        run("mpiexec -outfile-pattern absent/%r true").failed(1, "cannot create absent/0: No such file or directory");
    }

    @Test
    void aPausedReaderHoldsTheRankBackWhileStderrFlowsAndThenGetsEverything() throws Exception {
        Running job = start("mpiexec sh -c 'head -c 50000000 /dev/zero; touch finished'"
                + " : sh -c 'for i in 1 2 3 4 5; do sleep 0.2; echo $i >&2; done'");
        await().until(() -> job.stderr().endsWith("5\n"));

        assertThat(folder.resolve("finished")).doesNotExist();

        Result result = job.finish();
        assertThat(result.status()).isZero();
        assertThat(result.stdout().length()).isEqualTo(50_000_000);
    }

    @Test
    void afterAFailureOutputWaitsForItsReaderBeyondTheGracePeriod() throws Exception {
        Running job = start("mpiexec --grace 0 sh -c 'head -c 100000 /dev/zero; exit 3'");
        await().until(() -> job.stderr().contains("status 3"));

        assertThat(job.process().waitFor(2, TimeUnit.SECONDS)).isFalse();

        assertThat(job.finish().failed(3, "rank 0").stdout().length()).isEqualTo(100_000);
    }

    @Test
    void afterASignalOrTimeoutUnreadOutputIsDropped() throws Exception {
        start("exec mpiexec --grace 0.2 sh -c 'echo ready; yes'")
                .awaitReady(1)
                .signal("TERM")
                .finishUnread()
                .failed(143, "the job on HOST was ended by SIGTERM");
        start("mpiexec --grace 0.2 --timeout 0.5 yes").finishUnread().failed(124, "the job timed out");
    }

    @Test
    void aClosedReaderOrAFailedWriteFailsTheJob() throws Exception {
        run("set -o pipefail; mpiexec sh -c 'trap \"\" PIPE; yes 2>&-; sleep 100' | head -1")
                .failed(141, "cannot write the job's output to stdout on HOST: Broken pipe");
        run("set -o pipefail; mpiexec sh -c 'echo once; sleep 100' | head -1").failed(141, "cannot write");
        run("mpiexec echo lost >/dev/full")
                .failed(1, "cannot write the job's output to stdout on HOST: No space left on device");
        run("mpiexec -outfile-pattern /dev/full echo lost").failed(1, "cannot write the job's output to /dev/full");
        assertThat(run("mpiexec sh -c 'echo lost >&2' 2>/dev/full").status()).isEqualTo(1);
    }

    @Test
    void aFilterThatOutlivesItsRankIsNotKilledForWaitingOnTheReader() throws Exception {
        String filter = " bash -c 'seq 100000 > >(tac); exit $0' ";

        run("mpiexec" + filter + "0 | (sleep 3; wc -l)").printed("100000");
        run("mpiexec --grace 0.5" + filter + "3 2>&- | (sleep 3; wc -l)").printed("100000");
        run("mpiexec" + filter + "0 | (for i in {1..25}; do head -c 16384; sleep 0.25; done; cat) | wc -l")
                .printed("100000");
    }

    @Test
    void aStrayThatNeverStopsWritingDoesNotHoldTheJob() throws Exception {
        run("mpiexec sh -c 'yes &' >/dev/null").printed();
        run("mpiexec sh -c 'while :; do echo; sleep 0.1; done &' >/dev/null").printed();
    }

    @Test
    void aLabelledLineIsNotCutByTheSameRanksOtherStream() throws Exception {
        run("mpiexec -l sh -c 'printf left; sleep 0.1; echo warning >&2; sleep 0.1; echo right' 2>&1")
                .printed("[0] warning", "[0] leftright");
    }

    @Test
    void aFilterThatARankOrTheShellStartedGetsToFinish() throws Exception {
        run("mpiexec bash -c 'echo inner > >(sleep 0.2; cat)'").printed("inner");
        run("mpiexec echo outer > >(cat >kept; sleep 0.2; cat kept)").printed("outer");
    }

    /** The JVM has no descriptor 99, so a fault here cannot damage a file of the JDK's. */
    @ParameterizedTest
    @ValueSource(strings = {"-outfile", "-errfile-pattern", "--report", "--timeline", "-f", "-configfile"})
    void aDescriptorThatTheUserHasNotOpenedIsNeverTheJvms(String option) throws Exception {
        run("ln -s /proc/self/./fd folder; ln -s folder/99 link").ok();
        for (String path : List.of("/dev/fd/99", "link", "tmp/../folder/99")) {
            Result result = run("mpiexec " + option + " " + path + (option.equals("-configfile") ? "" : " true"));

            assertThat(result.status()).isNotZero();
            assertThat(result.stderr()).contains(path, "it names a descriptor that is not open");
        }
        run("rm folder link").ok();
    }
}
