package dev.wireup.supervisor.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.tree.PortRange;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PortVariablesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "WIREUP_PORT_RANGE",
                "MPIEXEC_PORT_RANGE",
                "MPIEXEC_PORTRANGE",
                "MPIR_CVAR_CH3_PORT_RANGE",
                "MPICH_PORT_RANGE",
                "I_MPI_PORT_RANGE",
                "OMPI_MCA_oob_tcp_dynamic_ipv4_ports",
                "PRTE_MCA_oob_tcp_static_ipv4_ports"
            })
    void eachLaunchersVariableGivesTheRangeAndIsNamedIfItIsBad(String name) throws Exception {
        assertThat(JobSettings.of(Map.of(name, "5000:5010"), Map.of()).ports()).hasToString("5000-5010");
        assertThatThrownBy(() -> JobSettings.of(Map.of(name, "9:1"), Map.of()))
                .hasMessage(name + " needs ports from 1 to 65535, as in 50000-50100, not '9:1'");
    }

    @Test
    void theOptionWinsOverAnAssignmentAndThatOverAnInheritedVariable() throws Exception {
        Map<String, String> inherited = Map.of("WIREUP_PORT_RANGE", "1-2", "MPIEXEC_PORT_RANGE", "7:8");
        Map<String, String> assigned = Map.of("OMPI_MCA_oob_tcp_dynamic_ipv4_ports", "3-4");
        JobSettings plain = JobSettings.of(inherited, Map.of());
        JobSettings typed =
                JobSettings.of(inherited, Map.of(JobSettings.Key.PORT_RANGE, new Setting("--port-range", "5-6")));

        assertThat(plain.withPortsOf(Map.of()).ports()).hasToString("1-2");
        assertThat(plain.withPortsOf(assigned).ports()).hasToString("3-4");
        assertThat(typed.withPortsOf(assigned).ports()).hasToString("5-6");
    }

    @Test
    void whereSomethingElseStartsTheTasksOnlyOurOwnVariableCounts() throws Exception {
        assertThat(JobSettings.under("srun", Map.of("MPICH_PORT_RANGE", "bad")).ports())
                .isEqualTo(PortRange.ANY);
        assertThat(JobSettings.under("srun", Map.of("WIREUP_PORT_RANGE", "1-2")).ports())
                .hasToString("1-2");
    }
}
