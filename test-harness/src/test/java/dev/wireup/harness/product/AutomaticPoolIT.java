package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** {@code WIREUP_POOL=auto}. One test has a pool that is named auto, which the others would use. */
@Tag("pool")
@ResourceLock("auto")
class AutomaticPoolIT extends ProductFixture {
    /** With no Java to be found, a job that succeeds has not started cold. */
    private static final String WARM = "WIREUP_JAVA=/absent ";

    private static final String JOB = "mpiexec --pmi pmi echo ran";

    /** Grid Engine's variable, which alone changes nothing else, gives each test pools of its own. */
    static String variables() {
        return "export WIREUP_POOL=auto WIREUP_POOL_WARM_UP=0 SGE_TASK_ID=" + UUID.randomUUID() + "; ";
    }

    /** Runs the job once, as soon as the pool takes it. */
    static String untilWarm(String job) {
        return "until " + WARM + job + " 2>/dev/null; do sleep 0.1; done; ";
    }

    private final String variables = variables();

    @Override
    protected Running start(String script) throws IOException {
        return super.start(variables + script);
    }

    @AfterEach
    void stopPools() throws Exception {
        for (String name : names()) {
            run("wireup pool stop --name " + name).printed();
        }
    }

    @Test
    @Tag("native")
    void theFirstJobLeavesAPoolThatHoldsNothingOfItsCallers() throws Exception {
        run("mkdir here; cd here; { " + JOB + "; } 7>seventh 2>&1 | cat").printed("ran");
        String listed = awaitPool();

        for (ProcessHandle process : processes()) {
            assertThat(run("cd /proc/" + process.pid() + "; readlink cwd fd/*").stdout())
                    .doesNotContain(folder.toString());
        }
        assertThat(listed).matches("auto-\\w+: pid \\d+, .* 0 done, 0 started cold");
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
        run(WARM + JOB).printed("ran");
        run("wireup pool stop --name auto").printed();
        assertThat(processes()).isEmpty();
    }

    @Test
    void twentyJobsAtOnceMakeOnePool() throws Exception {
        // A loaded machine may have a job give up on the pool, with a notice.
        Result result = run("for i in {1..20}; do " + JOB + " & done; wait");

        assertThat(result.lines()).hasSize(20).containsOnly("ran");
        awaitPool();
        assertThat(names()).hasSize(1);
    }

    @Test
    void itEndsWhenIdle() throws Exception {
        run("WIREUP_POOL_IDLE_TIMEOUT=0.2 " + JOB).printed("ran");

        await().until(() -> processes().isEmpty());
    }

    @Test
    @Tag("native")
    void aPoolThatCannotStartIsNotTriedAgainUntilItIsForgotten() throws Exception {
        write("java", "#!/bin/sh\necho >> ~/tries; exit 1\n");
        String broken = "chmod +x java; WIREUP_JAVA=~/java ";
        run(broken + JOB);
        await().until(() -> processes().isEmpty());
        assertThat(Files.readAllLines(folder.resolve("tries"))).hasSize(2);

        Result next = run(JOB);

        assertThat(next.lines()).containsExactly("ran");
        assertThat(next.stderr())
                .matches("wireup: the pool auto-\\w+ could not start \\(.+\\), so this job starts cold\n");
        assertThat(processes()).isEmpty();
        String name = next.stderr().split(" ", -1)[3];
        assertThat(run("wireup pool list").stdout()).contains(name + ": could not start: the pool's JVM");
        run("wireup pool stop --name auto && " + JOB).printed("ran");
        assertThat(awaitPool()).startsWith(name);
    }

    @Test
    void aPoolThatIsNamedAutoIsUsed() throws Exception {
        run("wireup pool start --name auto --warm-up 0 && " + WARM + JOB).printed("ran");

        assertThat(names()).containsExactly("auto");
    }

    @Test
    void itKeepsDaemonsOnItsJobsHosts() throws Exception {
        write("hosts", "a\nb\nc\n");
        String job = "mpiexec --pmi pmi -launcher fork -f hosts -n 2 printenv PMI_RANK";
        run(job).printed("0", "1");
        await().until(() -> awaitPool().contains(" 3 nodes;"));

        run(WARM + job).printed("0", "1");
        // It lends its hosts to no job that does not name them.
        run(WARM + JOB).printed("ran");
    }

    @Test
    @Tag("slow")
    void hostsThatFailOrComeLaterHarmNoOtherJob() throws Exception {
        String failing = "mpiexec -launcher ssh -launcher-exec false -iface lo -hosts x true";
        run("mpiexec -launcher fork -hosts a,b true").printed();
        await().until(() -> awaitPool().contains(" 2 nodes;"));
        Running earlier = start(WARM + "mpiexec -launcher fork -hosts a sh -c 'echo ready; read line; echo $line'")
                .awaitReady(1);
        run(failing).failed(1, "cannot start the daemon on x");
        await().untilAsserted(() -> {
            run(failing).failed(1, "cannot start the daemon on x");
            assertThat(awaitPool()).contains("has no daemons for it: cannot start the daemon on x");
        });

        earlier.type("unharmed\n").finish().printed("unharmed");
        run("mpiexec -launcher fork -hosts c,d true").printed();
        await().until(() -> awaitPool().contains(" 4 nodes;"));

        run("export " + WARM + "; mpiexec -launcher fork -hosts b,a true && mpiexec -launcher fork -hosts d true && "
                        + JOB)
                .printed("ran");
    }

    @Test
    @Tag("slow")
    void otherBatchJobsLimitsAndFoldersGetPoolsOfTheirOwn() throws Exception {
        run("cp -a " + PRODUCT + " copy").printed();
        List<String> callers = List.of("", "JOB_ID=1 ", "JOB_ID=2 ", "ulimit -n 500; ", "PATH=~/copy/compat:$PATH ");
        for (String caller : callers) {
            run(caller + JOB).printed("ran");
        }
        await().until(() -> names().size() == callers.size());

        for (String caller : callers) {
            run("export " + WARM + ";" + caller + JOB).printed("ran");
        }
        assertThat(pools()).allMatch(line -> line.endsWith(" 1 done, 0 started cold"));
    }

    @Test
    @Tag("slow")
    void anotherCgroupGetsAPoolOfItsOwn() throws Exception {
        Needs.root();
        run(JOB).printed("ran");
        awaitPool();
        write(
                "jobs",
                JOB + "; " + untilWarm("mpiexec --pmi pmi cat /proc/self/cgroup") + "wireup pool stop --name auto");

        assertThat(run(TOOLS + "/in-cgroup 1G sh jobs").ok().stdout())
                .startsWith("ran\n")
                .contains("/wireup-");
        assertThat(awaitPool()).endsWith(" 0 done, 0 started cold");
    }

    @Test
    @Tag("slow")
    void noJobIsLostToAPoolThatIsEnding() throws Exception {
        Result result = run("export WIREUP_POOL_IDLE_TIMEOUT=0.02; for i in {1..60}; do " + JOB
                + " || exit; sleep 0.0$((i % 4)); done");

        assertThat(result.ok().lines()).hasSize(60);
        await().until(() -> processes().isEmpty());
    }

    @Test
    @Tag("slow")
    void aPoolThatIsKilledIsReplacedAndWarmsUpUncounted() throws Exception {
        run(JOB).printed("ran");
        awaitPool();
        processes().stream()
                .filter(each -> each.info().command().orElse("").endsWith("/java"))
                .forEach(ProcessHandle::destroyForcibly);
        await().until(() -> processes().isEmpty());

        run("WIREUP_POOL_WARM_UP=3 " + JOB).printed("ran");
        awaitPool();
        run(WARM + JOB).printed("ran");

        await().until(() -> awaitPool().endsWith(" 0 running, 1 done, 0 started cold"));
    }

    @Test
    void oneThatNoJobHasLeftBehindHasNoHosts() throws Exception {
        run("WIREUP_POOL_IDLE_TIMEOUT=0.1 wireup pool auto --name auto </dev/null")
                .printed();
    }

    @Test
    void aMistakeInItsVariablesIsTheJobs() throws Exception {
        run("WIREUP_POOL_IDLE_TIMEOUT=soon " + JOB).failed(2, "WIREUP_POOL_IDLE_TIMEOUT ");

        await().until(() -> processes().isEmpty());
        run("wireup pool stop --name auto").failed(1, "the pool auto is not running");
    }

    /** The lines of the list whose pools this test has started. */
    private List<String> pools() throws Exception {
        List<String> lines = run("wireup pool list").ok().lines();
        List<ProcessHandle> ours = processes();
        return lines.stream()
                .filter(line -> ours.stream().anyMatch(each -> line.contains(": pid " + each.pid() + ",")))
                .toList();
    }

    private List<String> names() throws Exception {
        return pools().stream().map(line -> line.split(":", 2)[0]).toList();
    }

    private String awaitPool() {
        return await().until(this::pools, lines -> !lines.isEmpty()).get(0);
    }
}
