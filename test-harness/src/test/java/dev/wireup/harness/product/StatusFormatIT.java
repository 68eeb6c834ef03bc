package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The bytes of version 1 of a job's status socket, at each end. A job outlives an upgrade, so the questions never
 * change, and other JSON needs another {@code version}.
 */
@Tag("smoke")
class StatusFormatIT extends ProductFixture {
    private static final String JSON = """
            {"id":ID,"command":"bash rank","size":2,"seconds":0,"waiting_for":[1],"ranks":[\
            {"step":0,"rank":0,"host":"a","pid":0,"state":"in a fence","seconds":0,"awaited":false},\
            {"step":0,"rank":1,"host":"a","pid":0,"state":"initialised","seconds":0,"awaited":true}],\
            "nodes":[{"step":0,"host":"a","memory_bytes":0}]}
            """;

    /** With 0 for what differs from run to run. */
    private static String ask(Path socket, String question) throws IOException {
        return RecordedPeer.ask(socket, question)
                .replaceAll("(\"(pid|seconds|memory_bytes)\":|pid )[\\d.]+", "$10")
                .replaceAll("\\d+ (s|MB)\\b", "0 $1");
    }

    @Test
    void aJobAnswersAnotherVersion() throws Exception {
        write("rank", "init; echo ready; [ $PMI_RANK = 0 ] || exec sleep 100; pmi barrier_in");
        Running job = start("exec mpiexec --pmi pmi -launcher fork -hosts a:2 bash rank")
                .awaitReady(2);
        String id = "" + job.process().pid();
        Path socket = Path.of(run("echo /tmp/wireup-job-" + id + "-*").stdout().strip());
        String summary = "job " + id + ": 2 ranks, 0 s, bash rank\n";

        await().untilAsserted(() -> assertThat(ask(socket, "json")).isEqualTo(JSON.replace("ID", id)));
        assertThat(socket.toString()).matches("/tmp/wireup-job-\\d+-\\w+");
        assertThat(ask(socket, "summary")).isEqualTo(summary);
        assertThat(ask(socket, "status")).isEqualTo(summary + """
                waiting in a fence for rank 1 on a (0 s so far)
                  rank 0 on a, pid 0: in a fence for 0 s
                  rank 1 on a, pid 0: initialised
                  memory: a 0 MB
                """);
        // The frames, or why there are none, depend on the machine's tools.
        assertThat(ask(socket, "stacks")).startsWith("rank 1 on a").doesNotContain("rank 0");
        assertThat(ask(socket, "all stacks")).containsPattern("(?m)^ranks? 0");
        assertThat(ask(socket, "a later question")).isEqualTo("this job's Wireup does not know that question\n");
        assertThat(ask(socket, "kill")).isEmpty();

        assertThat(job.finish().status()).isEqualTo(143);
    }

    @Test
    void aJobOfAnotherVersionIsAskedAndShown() throws Exception {
        String id = "" + ProcessHandle.current().pid();
        String json = JSON.replace("ID", id);
        var answers = Map.of(
                "summary", "job " + id + " in short\n",
                "status", "in full\n",
                "json", json,
                "stacks", "some\n",
                "all stacks", "all\n");
        Path socket = Path.of("/tmp/wireup-job-" + id + "-0123abcd");
        try (var job = new RecordedPeer(socket, question -> answers.getOrDefault(question, ""))) {
            assertThat(run("wireup status").ok().lines()).contains("job " + id + " in short");
            run("wireup status " + id).printed("in full");
            run("wireup status --json " + id).printed("{\"version\":1,\"jobs\":[" + json.strip() + "]}");
            run("wireup stacks " + id).printed("some");
            run("wireup stacks --all " + id).printed("all");
            run("wireup kill " + id).printed();

            assertThat(job.requests()).containsSubsequence("status", "json", "stacks", "all stacks", "kill");
        }
    }
}
