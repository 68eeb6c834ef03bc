package dev.wireup.agent.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.agent.step.KeyVersion;
import dev.wireup.tree.MalformedFrame;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EntryTableTest {
    @ParameterizedTest
    @CsvSource({"1, 10", "2, 300", "3, 20000"})
    void itAgreesWithAMapThroughGrowthAndCompaction(int seed, int keys) {
        var random = new Random(seed);
        var table = new EntryTable();
        var expected = new HashMap<String, List<Object>>();
        for (int version = 0; version < 20_000; version++) {
            var put = new KeyVersion("k\u00ff" + random.nextInt(keys), version, random.nextInt(99));
            String value = random.nextInt(9) == 0 ? null : ("\u00e9" + version).repeat(random.nextInt(100));
            assertThat(table.get(put.key()) != null).isEqualTo(expected.containsKey(put.key()));
            table.put(EntryTable.Packed.of(put, value));
            expected.put(put.key(), Arrays.asList(put, value));
        }
        expected.forEach((key, entry) -> assertThat(Arrays.<Object>asList(
                        table.get(key).put(), table.get(key).value()))
                .isEqualTo(entry));
    }

    @Test
    void noShortenedEntryPassesForAWholeOne() {
        byte[] whole =
                EntryTable.Packed.of(new KeyVersion("key", 1, 2), "value").bytes();
        assertThat(EntryTable.Packed.checked(whole, 0).value()).isEqualTo("value");
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> EntryTable.Packed.checked(cut, 0)).isInstanceOf(MalformedFrame.class);
        }
    }
}
