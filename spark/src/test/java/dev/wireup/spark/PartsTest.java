package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The parts that need no cluster. */
class PartsTest {
    @Test
    void linesMaySpanChunksEvenWithinACharacter() {
        assertThat(linesOf("a\n\nb\u00c3", "\u00a9\r\n", "last")).toIterable().containsExactly("a", "", "bé\r", "last");
    }

    @Test
    void aLineThatIsNotTextIsNamed() {
        assertThatThrownBy(() -> linesOf("a\n\u00ff\n").forEachRemaining(line -> {}))
                .hasMessage("wireup: line 2 of rank 3's stdout is not UTF-8");
    }

    @Test
    void anEndlessLineIsRefused() {
        assertThatThrownBy(new Lines(3, () -> new byte[1 << 20], () -> {})::hasNext)
                .hasMessage("wireup: line 1 of rank 3's stdout is longer than 64 MiB");
    }

    @Test
    void onlyTheEndOfAFloodOnStderrIsKept() {
        var log = new TextLog("it");
        log.read(new ByteArrayInputStream(("x".repeat(100_000) + "end").getBytes(UTF_8)));

        assertThat(log.quote()).hasLineCount(22).hasSizeLessThan(20_000).endsWith("x\n  end");
    }

    @Test
    void containersOfOneHostAreNodesWithNamesOfTheirOwn() {
        var first = new TaskLocation("alpha", "1");
        var second = new TaskLocation("alpha", "2");
        List<TaskLocation> places = List.of(first, new TaskLocation("beta", "1"), second, first);

        assertThat(first.nodeAmong(places)).isEqualTo(new TaskLocation.Node("alpha", List.of(0, 3)));
        assertThat(second.nodeAmong(places)).isEqualTo(new TaskLocation.Node("alpha#2", List.of(2)));
    }

    @Test
    void onlyItsOwnSealOpensATicket() {
        var seal = new TicketCipher();
        String sealed = seal.close("secret");

        assertThat(new String(HexFormat.of().parseHex(sealed), ISO_8859_1)).doesNotContain("secret");
        assertThat(seal.open(sealed)).isEqualTo("secret");
        assertThatThrownBy(() -> new TicketCipher().open(sealed)).hasMessageContaining("cannot seal or open");
    }

    /** The chunks have a char for each byte. */
    private static Iterator<String> linesOf(String... chunks) {
        Iterator<String> each = List.of(chunks).iterator();
        return new Lines(3, () -> (each.hasNext() ? each.next() : "").getBytes(ISO_8859_1), () -> {});
    }
}
