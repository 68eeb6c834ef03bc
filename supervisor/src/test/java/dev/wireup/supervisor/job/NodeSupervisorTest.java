package dev.wireup.supervisor.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeSupervisorTest {
    private final List<String> sent = new ArrayList<>();
    private final TreeMap<Duration, List<Runnable>> due = new TreeMap<>();
    private Duration now = Duration.ZERO;

    private NodeSupervisor node(Map<String, String> variables) throws UsageException {
        return new NodeSupervisor(
                JobSettings.of(variables, Map.of()),
                (delay, action) -> due.computeIfAbsent(now.plus(delay), unused -> new ArrayList<>())
                        .add(action));
    }

    private void start(NodeSupervisor node, int local) {
        node.onStarted(local, new NodeSupervisor.Task() {
            @Override
            public void end(Signal signal) {
                sent.add(now.toSeconds() + " " + signal + " " + local);
            }

            @Override
            public void signal(int number) {
                sent.add(now.toSeconds() + " " + number + " " + local);
            }
        });
    }

    private void runUntil(int second) {
        while (!due.isEmpty() && due.firstKey().toSeconds() <= second) {
            now = due.firstKey();
            due.remove(now).forEach(Runnable::run);
        }
        now = Duration.ofSeconds(second);
    }

    @Test
    void tasksGetTermAndThoseThatOutlastTheGraceGetKillEvenIfTheyStartLate() throws Exception {
        NodeSupervisor node = node(Map.of("WIREUP_GRACE", "3"));
        start(node, 0);
        start(node, 1);

        node.onFailed(Cause.of("exit", 1, ""));
        runUntil(1);
        node.onExited(0, () -> {
            throw new AssertionError("an exit that we caused is no cancellation");
        });
        start(node, 2);
        node.end();
        runUntil(5);
        start(node, 3);

        assertThat(sent).containsExactly("0 TERM 0", "0 TERM 1", "1 TERM 2", "3 KILL 1", "3 KILL 2", "5 KILL 3");
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 40"})
    void tasksWaitForTheirStacksToBeTakenButNotForEver(boolean rootAnswers, int second) throws Exception {
        NodeSupervisor node = node(Map.of("WIREUP_STACKS_ON_TIMEOUT", "1"));
        start(node, 0);

        node.onFailed(Cause.of("fence_timeout", 1, ""));
        runUntil(2);
        if (rootAnswers) {
            node.end();
        }
        runUntil(100);

        assertThat(sent).containsExactly(second + " TERM 0", second + 10 + " KILL 0");
    }

    @Test
    void aSignalThatARankAsksForReachesOnlyARunningTask() throws Exception {
        NodeSupervisor node = node(Map.of());
        start(node, 0);

        node.signalRequested(0, 10);
        node.signalRequested(1, 10);

        assertThat(sent).containsExactly("0 10 0");
    }
}
