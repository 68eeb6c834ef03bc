package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.UsageException;
import org.junit.jupiter.api.Test;

/** Options that job scripts for other launchers use, about signals, variables, streams and files. */
class ScriptOptionsTest extends ParserFixture {
    @Test
    void signalsAreNamedAsInOpenMpi() throws UsageException {
        assertThat(job("app").requests().forwarded()).containsOnly(Signal.USR1, Signal.USR2);
        assertThat(job("--forward-signals none app").requests().forwarded()).isEmpty();
        assertThat(job("-mca ess_base_forward_signals sigurg,24,TSTP app")
                        .requests()
                        .forwarded())
                .containsOnly(Signal.USR1, Signal.USR2, Signal.ABRT, Signal.ALRM, Signal.URG, Signal.XCPU);
        assertThatThrownBy(() -> job("--forward-signals SIGTERM app")).hasMessageContaining("SIGTERM");
    }
}
