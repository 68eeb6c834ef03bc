package dev.wireup.harness.product;

import static java.util.Collections.frequency;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.jdi.ThreadReference;
import dev.wireup.harness.product.Debugger.Kind;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * An error in any thread of a pooled job ends that job at most. The threads are found by looking at the pool's JVMs
 * while a victim runs, and each kind has a victim of its own.
 */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ThreadErrorsIT extends PoolFixture {
    /** For each line of stdin both ranks pass a fence, and say so. */
    private static final String BYSTANDER = """
            init; echo ready
            while [ $PMI_RANK != 0 ] || read || touch over; pmi barrier_in; [ ! -e over ]; do
                pmi barrier_in; echo ready
            done
            pmi finalize
            """;

    /** It has a spawned step, and after a line of stdin it gives every thread something to do. */
    private static final String VICTIM = """
            init
            printf 'mcmd=spawn\\nnprocs=1\\nexecname=bash\\nargcnt=1\\narg1=child\\nendcmd\\n' >&$PMI_FD
            read -u $PMI_FD; echo ready; read; touch go; echo out; echo err >&2; pmi barrier_in; pmi finalize
            """;

    private static final String CHILD = "echo ready; until [ -e go ]; do sleep 0.1; done; echo out; echo err >&2";

    private final Set<Kind> tried = new HashSet<>();
    private Debugger debugger;

    /** The pool's own, and the bystander's. */
    private Map<ThreadReference, Kind> others;

    private Map<ThreadReference, Kind> ofThePool;

    @BeforeEach
    void prepare() throws Exception {
        debugger = new Debugger();
        write("java", debugger.javaScript());
        write("bystander", BYSTANDER);
        write("victim", VICTIM);
        write("child", CHILD);
    }

    @AfterEach
    void closeDebugger() throws Exception {
        debugger.close();
    }

    @ParameterizedTest
    @CsvSource({"1, ''", "2, -launcher fork -hosts a:4"})
    @Tag("slow")
    void anErrorInAnyThreadOfAJobHarmsNoOtherJob(int jvms, String hosts) throws Exception {
        Running pool = start(
                "chmod +x java; WIREUP_JAVA=$PWD/java wireup pool start --warm-up 0 --name " + name + " " + hosts);
        for (int jvm = 0; jvm < jvms; jvm++) {
            debugger.attachNextJvm();
        }
        pool.finish().printed();
        ofThePool = debugger.threadsAtRest();
        Running bystander = start(pooled + "exec mpiexec --fence-warning 300 -n 2 bash bystander")
                .awaitReady(2);
        others = debugger.threadsAtRest();

        do {
            awaitNoOtherJob(jvms - 1);
            run(pooled + "mpiexec -n 1 echo unharmed").printed("unharmed");
            bystander.type("\n").awaitReady(2);
            awaitNoOtherJob(jvms - 1);
        } while (harmAnotherKindOfThread());

        bystander.finish().printed();
        for (int jvm = 0; jvm < jvms; jvm++) {
            // Each has at least a main thread, an agent and something that reads from the ranks.
            assertThat(frequency(tried.stream().map(Kind::jvm).toList(), jvm)).isGreaterThanOrEqualTo(3);
        }
    }

    /**
     * A daemon keeps the last job's shepherd for the next, with the thread that listens to it. So too for libpmix, and
     * for the thread at each end of the job's link.
     */
    private void awaitNoOtherJob(int daemons) {
        await().pollInSameThread()
                .untilAsserted(() -> assertThat(threadsOfTheVictim().keySet())
                        .filteredOn(thread -> !thread.name().equals("wireup-pmix"))
                        .hasSizeLessThanOrEqualTo(3 * daemons));
    }

    /** Returns false when a victim has no thread of a new kind, and has run to its end. */
    private boolean harmAnotherKindOfThread() throws Exception {
        Running victim = start(pooled + "rm -f go; exec mpiexec --grace 0.2 -n 1 bash victim")
                .awaitReady(2);
        Map<ThreadReference, Kind> threads;
        Optional<Kind> kind;
        // A question that has not come yet keeps a thread waiting.
        try (SocketChannel question = connectToStatus(victim)) {
            threads = threadsOfTheVictim();
            // It wakes, and so could throw, only when libpmix prints or ends.
            threads.values().removeIf(each -> each.toString().contains("ChildServer.readStderr"));
            kind = threads.values().stream().filter(tried::add).findFirst();
            for (ThreadReference thread : threads.keySet()) {
                if (kind.equals(Optional.of(threads.get(thread)))) {
                    debugger.throwIn(thread);
                }
            }
            question.shutdownOutput();
        }
        String label = "after an error in " + kind;
        release(victim);
        await(label).until(() -> !victim.process().isAlive());
        Result result = victim.finish();
        assertThat(result.status() == 0 || kind.isPresent() && result.stderr().contains("wireup: "))
                .as("it succeeds, or says why not, %s: %s", label, result)
                .isTrue();
        await(label).pollInSameThread().until(debugger::haveAllThrown);
        await(label).pollInSameThread().untilAsserted(() -> assertThat(listed()).contains(" 1 running"));
        return kind.isPresent();
    }

    private SocketChannel connectToStatus(Running job) throws Exception {
        String socket =
                run("echo /tmp/wireup-job-" + job.process().pid() + "-*").stdout();
        return SocketChannel.open(UnixDomainSocketAddress.of(socket.strip()));
    }

    /** A job may take over a thread that the pool had, which then starts another like it. */
    private Map<ThreadReference, Kind> threadsOfTheVictim() {
        Map<ThreadReference, Kind> all = debugger.threadsAtRest();
        var threads = new HashMap<>(all);
        threads.entrySet().removeIf(thread -> {
            Kind before = others.get(thread.getKey());
            return before != null && (before.equals(thread.getValue()) || !ofThePool.containsValue(before))
                    || frequency(all.values(), thread.getValue()) <= frequency(others.values(), thread.getValue());
        });
        return threads;
    }

    private static void release(Running victim) {
        try {
            victim.type("\n");
        } catch (IOException endedAlready) {
            // The error has ended it.
        }
    }
}
