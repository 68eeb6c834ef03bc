package dev.wireup.launcher.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StatusCommandTest {
    private static final JobSocket FIRST = new JobSocket(1, Path.of("1"), () -> "ann", false);
    private static final JobSocket SECOND = new JobSocket(2, Path.of("2"), () -> "ann", false);
    private static final List<JobSocket> STEPS = List.of(FIRST, SECOND);

    @Test
    void aStepThatDoesNotAnswerDoesNotHideTheOthers() throws IOException {
        assertThat(StatusCommand.show("why", false, STEPS, Map.of(SECOND, "rank 0 on a is stopped\n")))
                .isEqualTo("job 1 does not answer (user ann)\njob 2 (user ann):\nrank 0 on a is stopped\n");
    }

    @Test
    void itIsAnErrorIfNoStepAnswersOrOneWasNotKilled() {
        assertThatIOException()
                .isThrownBy(() -> StatusCommand.show("why", false, STEPS, Map.of()))
                .withMessage("job 1 does not answer");
        assertThatIOException()
                .isThrownBy(() -> StatusCommand.show("kill", false, STEPS, Map.of(FIRST, "")))
                .withMessage("job 2 does not answer");
    }
}
