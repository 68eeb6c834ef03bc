package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs in a pool, on one node and on two: they behave as cold ones, and cannot harm each other. */
@ParameterizedClass
@ValueSource(strings = {"", PoolFixture.TWO_NODES})
class PooledJobsIT extends PoolFixture {
    private static final String LITTER = "exec mpiexec --grace 0.2 -n 4 sh -c 'trap \"\" TERM;"
            + " sleep 100 & (setsid sleep 100 &); echo ready; wait'";

    @Parameter
    String hosts;

    @BeforeEach
    void startIt() throws Exception {
        startPool(hosts);
    }

    /** Ends when it has read a line, with a fence. */
    private Running startBystander(String options) throws IOException {
        return start(pooled + "exec mpiexec " + options + " -n 2 bash -c 'init; echo ready; read;"
                        + " pmi barrier_in; pmi finalize; echo done'")
                .awaitReady(2);
    }

    @Test
    @Tag("native")
    void streamsStatusAndFailuresAreAsCold() throws Exception {
        String job = pooled + "mpiexec -n 4 ";
        run("seq 200000 >in; " + job + "cat <in | cmp - in").printed();
        run(job + "-l -outfile out.%r sh -c 'echo $PMI_RANK'; cat out.3").printed("[3] 3");
        run(job + "sh -c '[ $PMI_RANK != 3 ] || exit 7; exec sleep 100'").failed(7, "rank 3 on ");
        run(job + "./absent").failed(127, "rank ");
        run(job + "-outfile absent/out true").failed(1, "cannot create absent/out");
        run(job + "--timeout 0.2 sleep 100").failed(124, "the job timed out");
        run("set -o pipefail; " + job + "yes | head -1").failed(141, "cannot write the job's output");
        run(job + "--grace 0.1 sh -c 'setsid sleep 100 &'").printed();
        assertThat(sleepers()).isEmpty();
        run(pooled + "script -qec \"mpiexec -n 1 sh -c 'test -t 1 && echo terminal'\" /dev/null </dev/null")
                .printed("terminal");
    }

    @Test
    void realRanksSpawnAndAreSeenAndReported() throws Exception {
        String settings = build(Mpi.MPICH_5);
        run(pooled + settings + "mpiexec -n 4 --report report ./app world")
                .printed(hosts.isEmpty() ? worldOf(4) : worldOf(2, 2));
        assertThat(Files.readString(folder.resolve("report"))).contains("\"version\":1");
        run(pooled + "mpiexec -n 1 bash -c 'init; printf"
                        + " \"mcmd=spawn\\nnprocs=4\\nexecname=echo\\nargcnt=1\\narg1=child\\nendcmd\\n\""
                        + " >&$PMI_FD; read -u $PMI_FD; pmi finalize'")
                .printed("child", "child", "child", "child");

        Running job = startBystander("");
        assertThat(run("wireup status " + job.process().pid()).ok().stdout())
                .containsPattern("rank 0 on .*: initialised");
        run("wireup kill " + job.process().pid()).printed();
        job.finish().failed(143, "the job on HOST was ended by wireup kill");
    }

    @Test
    @Tag("native")
    void aKilledOrStuckJobEndsAloneAndLeavesNothing() throws Exception {
        Running bystander = startBystander("");

        start(pooled + LITTER).awaitReady(4).signal("KILL").finishUnread();
        await().until(() -> sleepers().isEmpty());

        Running orphaned = start(pooled + LITTER.replace("echo ready", "echo $PPID ready"));
        long shepherd = Long.parseLong(orphaned.readUntil(" ready\n").split(" ", 2)[0]);
        orphaned.awaitReady(3).signal("KILL", shepherd).finish().failed(1, "the parent of the ranks on ");
        await().until(() -> sleepers().isEmpty());

        Running unread =
                start(pooled + "exec mpiexec --grace 0.2 -n 4 yes ready").awaitReady(1);
        unread.signal("TERM").finishUnread().failed(143, "the job on HOST was ended by SIGTERM");

        bystander.type("\n").finish().printed("done", "done");
        await().until(() -> listed().contains("0 running, 4 done"));
    }

    @Test
    void aLostNodeFailsOnlyItsOwnJobs() throws Exception {
        Running bystander = startBystander(hosts.isEmpty() ? "" : "-hosts a:2");
        Running victim = start(pooled + LITTER).awaitReady(4);
        ProcessHandle jvm = hosts.isEmpty() ? jvms().get(0) : daemonOf("b");

        jvm.destroyForcibly();

        if (hosts.isEmpty()) {
            victim.finish().failed(1, "the pool " + name + " has gone, so the job was killed");
            bystander.finish().failed(1, "the pool " + name + " has gone");
        } else {
            victim.finish().failed(1, "lost b");
            bystander.type("\n").finish().printed("done", "done");
            await().until(() -> !listed().contains("lost"));
            run(pooled + "mpiexec -hosts a,b echo pooled").printed("pooled", "pooled");
        }
        await().until(() -> sleepers().isEmpty());
    }

    @Test
    void jobsOfEveryKindLeaveTheJvmsNoDescriptor() throws Exception {
        buildLoad();
        String mixed = pooled + "for round in $(seq 15); do mpiexec -n 4 ./load 2 exchange 100 & mpiexec -n 3 false &"
                + " mpiexec -n 1 -outfile absent/x true; mpiexec -n 2 -outfile out --report report ./absent;"
                + " echo x | mpiexec -n 1 -pmi-port cat; wait; done 2>/dev/null | grep -c '^ok size=4'";
        run(mixed).printed("15");
        await().until(() -> listed().contains("0 running"));
        List<Integer> before = descriptorCounts();

        run(mixed).printed("15");

        // Each daemon may keep a few more shepherds, at two descriptors each.
        await().untilAsserted(() -> {
            List<Integer> after = descriptorCounts();
            assertThat(IntStream.range(0, after.size()).map(jvm -> after.get(jvm) - before.get(jvm)))
                    .allMatch(more -> more <= 6);
        });
    }

    private List<Integer> descriptorCounts() throws Exception {
        return jvms().stream()
                .map(jvm -> new File("/proc/" + jvm.pid() + "/fd").list().length)
                .toList();
    }

    private ProcessHandle daemonOf(String host) throws Exception {
        String shepherd = run(pooled + "mpiexec -hosts " + host + " sh -c 'echo $PPID'")
                .ok()
                .stdout();
        return ProcessHandle.of(Long.parseLong(shepherd.strip()))
                .orElseThrow()
                .parent()
                .orElseThrow();
    }
}
