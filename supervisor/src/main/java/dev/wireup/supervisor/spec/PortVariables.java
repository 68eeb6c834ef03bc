package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.PortRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The variables in which Wireup and other launchers are told where they may listen. */
public final class PortVariables {
    /** The first that is set wins. Hydra's are in Hydra's own order. */
    private static final List<String> NAMES = List.of(
            "WIREUP_PORT_RANGE",
            "MPIR_CVAR_CH3_PORT_RANGE",
            "MPIR_PARAM_CH3_PORT_RANGE",
            "MPICH_CH3_PORT_RANGE",
            "MPIR_CVAR_PORTRANGE",
            "MPIR_CVAR_PORT_RANGE",
            "MPIR_PARAM_PORTRANGE",
            "MPIR_PARAM_PORT_RANGE",
            "MPICH_PORTRANGE",
            "MPICH_PORT_RANGE",
            "MPIEXEC_PORTRANGE",
            "MPIEXEC_PORT_RANGE",
            "I_MPI_PORT_RANGE");

    /** Open MPI's, which come after those. One socket serves both kinds of address here. */
    private static final List<String> PARAMETERS = List.of(
            "oob_tcp_static_ipv4_ports",
            "oob_tcp_dynamic_ipv4_ports",
            "oob_tcp_static_ipv6_ports",
            "oob_tcp_dynamic_ipv6_ports");

    private PortVariables() {}

    /** Empty if none is set. */
    public static Optional<PortRange> rangeIn(Map<String, String> variables) throws UsageException {
        var names = new ArrayList<>(NAMES);
        for (String parameter : PARAMETERS) {
            names.add("OMPI_MCA_".concat(parameter));
            names.add("PRTE_MCA_".concat(parameter));
        }
        for (String name : names) {
            String value = variables.getOrDefault(name, "");
            if (!value.isBlank()) {
                return Optional.of(parse(new Setting(name, value)));
            }
        }
        return Optional.empty();
    }

    public static PortRange parse(Setting setting) throws UsageException {
        return PortRange.parse(setting.value())
                .orElseThrow(() -> UsageException.badValue(
                        setting.source(), "ports from 1 to 65535, as in 50000-50100", setting.value()));
    }
}
