package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job says once it has ended: hints, the report and the timeline. */
class ReportIT extends MpiFixture {
    private static final String FAKED = "mpiexec -launcher fork -hosts a:2,b:2 ";
    private static final String RANK_2_IS_SLOW =
            " bash -c '[ $PMI_RANK != 2 ] || sleep 1; init; pmi barrier_in; pmi barrier_in; pmi finalize'";

    private JsonObject read(String name) throws IOException {
        return JsonParser.parseString(Files.readString(folder.resolve(name))).getAsJsonObject();
    }

    private static List<JsonObject> objects(JsonObject parent, String name) {
        return parent.getAsJsonArray(name).asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }

    @Test
    void aCrashIsReportedWithItsLastWordsAndTheRanksThatWeKilled() throws Exception {
        write(
                "rank",
                "init; pmi barrier_in; [ $PMI_RANK = 2 ] || exec sleep 100; echo '\"oh\" \\ no' >&2; kill -SEGV $$");
        run(FAKED + "--report report bash rank").failed(139, "rank 2 on b");
        JsonObject report = read("report");

        assertThat(report.toString())
                .startsWith("{\"version\":1,\"exit_status\":139,\"cause\":{\"kind\":\"signal\",\"step\":0,\"rank\":2,"
                        + "\"host\":\"b\",\"signal\":11,\"exit_code\":null,\"message\":\"rank 2 on b was killed");
        assertThat(report.getAsJsonArray("stderr_tail").get(0).getAsString()).isEqualTo("\"oh\" \\ no");
        assertThat(objects(report, "ranks"))
                .map(rank -> rank.get("outcome").getAsString())
                .containsExactly("killed_by_launcher", "killed_by_launcher", "failed", "killed_by_launcher");
        assertThat(objects(report, "ranks"))
                .allMatch(rank -> rank.get("peak_memory_bytes").getAsLong() > 0
                        && rank.get("cpu_seconds").getAsDouble() > 0);
        assertThat(report.getAsJsonObject("phases_ms").keySet())
                .containsExactly("set_up", "launch", "init", "first_fence", "run");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true                                                      | 0   | "cause":null
            sh -c 'exit 3'                                            | 3   | "signal":null,"exit_code":3
            bash -c 'init; pmi abort exitcode=7'                      | 7   | "kind":"abort"
            bash -c init                                              | 1   | "kind":"no_finalize"
            --timeout 0.5 sleep 100                                   | 124 | "kind":"timeout"
            -launcher fork -hosts a sh -c 'kill -9 $PPID'             | 1   | "kind":"lost_node"
            sh -c 'kill $(cat pid); exec sleep 100'                    | 143 | "host":null,"signal":15
            -launcher fork -hosts a ./absent                          | 127 | "rank":0,"host":"a"
            -outfile-pattern absent/out true                          | 1   | "message":"cannot create absent/out
            """)
    void everyEndingIsReported(String job, int status, String expected) throws Exception {
        assertThat(run("echo $$ >pid; exec mpiexec --report report " + job).status())
                .isEqualTo(status);
        assertThat(read("report").toString()).contains("\"exit_status\":" + status + ",", expected);
    }

    @Test
    void aReportThatCannotBeWrittenIsNoSuccess() throws Exception {
        run("mpiexec --report absent/report touch ran").failed(2, "cannot write 'absent/report'");
        run("mkdir gone; mpiexec --report gone/report rmdir gone").failed(1, "cannot write report");
        run("mkdir gone; mpiexec -launcher fork -hosts a --report gone/report rmdir gone")
                .failed(1, "cannot write report");
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    /** Node b's monotonic clock is a day ahead. */
    @Test
    void aTimelineHasEachRanksFencesOnOneClock() throws Exception {
        Needs.root();
        write(
                "remote",
                "#!/bin/sh\n[ $1 = a ] && ahead=0 || ahead=86400\nshift;"
                        + " exec unshare -f -T --monotonic $ahead sh -c \"$*\"\n");
        run("chmod +x remote; mpiexec -launcher-exec ./remote -iface lo -hosts a:2,b:2 --timeline trace"
                        + RANK_2_IS_SLOW)
                .ok();
        List<JsonObject> events = objects(read("trace"), "traceEvents");

        for (int rank = 0; rank < 4; rank++) {
            int track = rank;
            assertThat(events)
                    .filteredOn(event -> event.get("tid").getAsInt() == track)
                    .map(event -> event.get("name").getAsString())
                    .containsExactly("thread_name", "launch", "init", "fence", "fence", "finalize", "exit");
        }
        assertThat(events)
                .filteredOn(event -> event.has("ts"))
                .allMatch(event -> Math.abs(event.get("ts").getAsDouble()) < 3600e6);
    }

    @Test
    void thePageNamesTheStragglerInChromium() throws Exception {
        run(FAKED + "--timeline page.html" + RANK_2_IS_SLOW).ok();

        // It gets a network of its own where it can, and no name resolves.
        Result shown = run("mkdir own; TMPDIR=$PWD/own $([ $UID != 0 ] || echo unshare -n) chromium --headless"
                + " --no-sandbox --disable-gpu --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom page.html");

        assertThat(shown.stdout())
                .containsPattern("<h1>The others waited \\d+ ms for rank 2 on b</h1>")
                .contains("\"name straggler\">rank 2 on b<");
    }

    @Test
    void hintsFollowFromTheEvidence() throws Exception {
        String settings = build(Mpi.MPICH_4);

        assertThat(run(settings + "mpiexec -n 2 sh -c 'exec ./app world 8>&-'").stderr())
                .containsPattern("; hint: .*PMI_FD.*-pmi-port");
        assertThat(run("mpiexec bash -c 'ulimit -n 3; : </dev/null <(:) || exit 1'")
                        .stderr())
                .contains("; hint: the descriptor limit is too low");
        Files.delete(folder.resolve("app"));
        assertThat(run(build(Mpi.OPEN_MPI_4)
                                + "SLURM_NODELIST=a SLURM_JOBID=1 SLURM_STEP_ID=0 SLURM_STEPID=0"
                                + " mpiexec --pmi pmi -hosts localhost env ./app world")
                        .stderr())
                .contains("; hint: its MPI library wants another protocol");
        assertThat(run("mpiexec sh -c 'kill -9 $$'").failed(137, "rank 0").stderr())
                .doesNotContain("hint");
    }

    @Test
    void aKillForLackOfMemoryIsToldFromAnyOther() throws Exception {
        Needs.root();
        Result result = run(TOOLS + "/in-cgroup 300M mpiexec tail /dev/zero");

        assertThat(result.failed(137, "rank 0").stderr())
                .contains("; hint: the kernel has killed a process of its cgroup for lack of memory");
    }

    @Test
    void aReportGoesThroughALinkToAnotherFileSystemOrToADescriptor() throws Exception {
        run("far=$(mktemp -p /dev/shm); ln -s $far link; mpiexec --report link true; grep -c '^{' $far; rm $far")
                .printed("1");
        run("ln -s /dev/fd/9 nine; mpiexec --report nine true 9>file; rm nine; grep -c '^{' file")
                .printed("1");
    }
}
