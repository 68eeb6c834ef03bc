package dev.wireup.supervisor.binding;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** A binding travels only to daemons of the same build, which any change to the sources renews. */
class BindingFormatTest {
    private static final String GOLDEN = "0000000100000006534f434b4554000000010000000300000004434f524500000002"
            + "0000000848575448524541440000000652454655534500000007494e5f5455524e000000044e554d4100000001"
            + "0000000100000005302d332c3800000001000000074c3343414348450000000400000000";
    private static final Binding BINDING = new Binding(
            Optional.of(new Binding.Rule(
                    new Binding.Group(Level.SOCKET, 1),
                    3,
                    new Binding.Group(Level.CORE, 2),
                    Level.HWTHREAD,
                    Binding.Overload.REFUSE,
                    Binding.Order.IN_TURN,
                    Level.NUMA,
                    true)),
            List.of(RangeSet.parse("0-3,8")),
            List.of(new Binding.Group(Level.L3CACHE, 4)),
            false);

    @Test
    void aBindingHasItsGoldenBytes() {
        var out = new PayloadWriter();
        BINDING.writeTo(out);

        assertThat(HexFormat.of().formatHex(out.toBytes())).isEqualTo(GOLDEN);
        assertThat(Binding.read(new PayloadReader(HexFormat.of().parseHex(GOLDEN))))
                .hasToString(BINDING.toString());
    }
}
