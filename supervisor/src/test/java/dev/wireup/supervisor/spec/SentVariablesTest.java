package dev.wireup.supervisor.spec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SentVariablesTest {
    private static final Map<String, String> CALLERS = Map.of(
            "A", "1", "B", "2", "AWS_KEY", "3", "PATH", "/bin", "CUDA_VISIBLE_DEVICES", "0", "SLURM_JOB_ID", "7");

    private static LaunchSpec.Program program(
            Optional<Set<String>> passed, Map<String, String> assigned, String... withheld) {
        return new LaunchSpec.Program(1, List.of("app"), "", "", passed, assigned, "", List.of(withheld));
    }

    private static SentVariables sentFor(LaunchSpec.Program... programs) {
        var options = new LaunchSpec.RankOptions(
                LaunchSpec.Protocol.AUTO,
                false,
                false,
                new Recording(false, Recording.Trace.NONE, Recording.Hold.NOWHERE),
                LaunchSpec.Buffering.AUTO);
        return SentVariables.of(new LaunchSpec(
                List.of(programs), CALLERS, RangeSet.EMPTY, Binding.NONE, options, Duration.ZERO, Staging.NONE));
    }

    @Test
    void whatOneProgramGetsIsSentAndSoIsWhatNodesRead() {
        SentVariables sent =
                sentFor(program(Optional.of(Set.of("A")), Map.of()), program(Optional.of(Set.of("B")), Map.of()));

        assertThat(sent.among(CALLERS)).containsOnlyKeys("A", "B", "PATH", "CUDA_VISIBLE_DEVICES");
    }

    @Test
    void whatIsWithheldOrReplacedStays() {
        assertThat(sentFor(program(Optional.empty(), Map.of("B", "new"), "AWS_*"))
                        .keptBack())
                .containsOnly("B", "AWS_KEY");
    }

    @Test
    void srunGetsSlurmsOwnVariablesAndNoneOfTheOthers() {
        SentVariables sent = sentFor(program(Optional.of(Set.of("A")), Map.of()));

        assertThat(sent.forLaunchBy(BatchSystem.of(CALLERS)))
                .containsKeys("A", "PATH", "SLURM_JOB_ID")
                .doesNotContainKeys("B", "AWS_KEY");
    }
}
