package dev.wireup.supervisor.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.input.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class JobSettingsTest {
    @ParameterizedTest
    @EnumSource
    void aBlankVariableIsNone(JobSettings.Key key) throws Exception {
        assertThat(JobSettings.of(Map.of(key.variable(), " "), Map.of())).isEqualTo(JobSettings.of(Map.of(), Map.of()));
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"REPORT", "TIMELINE", "SPARE_HOSTS"})
    void aBadValueIsRefusedUnderTheNameThatGaveIt(JobSettings.Key key) {
        assertThatThrownBy(() -> JobSettings.of(Map.of(key.variable(), "soon"), Map.of()))
                .hasMessageMatching(key.variable() + " needs .*, not 'soon'");
        assertThatThrownBy(() -> JobSettings.of(Map.of(), Map.of(key, new Setting("--typed", "soon"))))
                .hasMessageStartingWith("--typed needs");
    }

    @Test
    void anOptionWinsAndSpacingAndCaseDoNotMatter() throws Exception {
        JobSettings settings = JobSettings.of(
                Map.of(
                        "WIREUP_GRACE",
                        "bad",
                        "WIREUP_PMI",
                        " PMIx\r",
                        "WIREUP_TRACE_PMI",
                        "Values ",
                        "WIREUP_FENCE_TIMEOUT",
                        " 2.5"),
                Map.of(JobSettings.Key.GRACE, new Setting("--grace", "4")));

        assertThat(List.<Object>of(settings.grace(), settings.protocol(), settings.trace(), settings.fenceTimeout()))
                .containsExactly(
                        Duration.ofSeconds(4),
                        LaunchSpec.Protocol.PMIX,
                        Recording.Trace.WITH_VALUES,
                        Duration.ofMillis(2500));
    }

    @Test
    void libpmiIsRefusedWhereSomethingElseStartsTheTasks() {
        assertThatThrownBy(() -> JobSettings.under("srun", Map.of("WIREUP_PMI", "libpmi")))
                .hasMessage("under srun, WIREUP_PMI needs 'auto', 'pmi' or 'pmix', not 'libpmi'");
    }
}
