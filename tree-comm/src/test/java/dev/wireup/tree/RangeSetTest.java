package dev.wireup.tree;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RangeSetTest {
    private static BitSet someBits(Random random) {
        var bits = new BitSet();
        random.ints(random.nextInt(60), 0, 70).forEach(bits::set);
        return bits;
    }

    @Test
    void itAgreesWithABitSetAndSurvivesItsText() {
        var random = new Random(1);
        for (int round = 0; round < 500; round++) {
            BitSet bits = someBits(random);
            BitSet others = someBits(random);
            RangeSet set = RangeSet.parse(RangeSet.of(bits).toString());

            assertThat(set.toBits()).isEqualTo(bits);
            assertThat(set.size()).isEqualTo(bits.cardinality());
            assertThat(set.highest()).isEqualTo(bits.length() - 1);
            assertThat(set.intersects(RangeSet.of(others))).isEqualTo(bits.intersects(others));
            for (int element = 0; element < 72; element++) {
                assertThat(set.contains(element)).isEqualTo(bits.get(element));
                assertThat(set.after(element - 1)).isEqualTo(bits.nextSetBit(element));
            }
            bits.and(others);
            assertThat(set.within(RangeSet.of(others)).toBits()).isEqualTo(bits);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"3-1", "2,1", "1,2", "-1", "1-", "a", "0-2097152", "1,,3"})
    void textThatNoNodeWritesIsRefused(String text) {
        assertThatThrownBy(() -> RangeSet.parse(text)).isInstanceOf(MalformedFrame.class);
    }
}
