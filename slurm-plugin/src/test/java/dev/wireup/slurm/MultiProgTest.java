package dev.wireup.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MultiProgTest {
    @Test
    void theFirstLineThatNamesARankHasIt() {
        MultiProg file = MultiProg.parse("1,3-4 ./a x\n0-9 ./b\n", 6).orElseThrow();

        assertThat(file.lineOfRank()).containsExactly(1, 0, 1, 0, 0, 1);
        assertThat(file.commands()).containsExactly(List.of("./a", "x"), List.of("./b"));
    }

    @Test
    void commentsEmptyLinesSpacingAndContinuedLinesChangeNothing() {
        assertThat(MultiProg.parse("# 0 no\r\n\r\n \t0\t'./a' \\\n  x \r\n*   ./b", 3))
                .isPresent()
                .isEqualTo(MultiProg.parse("0 ./a x\n1-2 ./b\n", 3));
    }

    @Test
    void aRankThatNoLineNamesHasNone() {
        assertThat(MultiProg.parse("1 ./a", 2).orElseThrow().lineOfRank()).containsExactly(-1, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--multi-prog", "input.txt more", "0", "99999999999 ./a"})
    void anOrdinaryArgumentIsNoSuchFile(String text) {
        assertThat(MultiProg.parse(text, 2)).isEmpty();
    }
}
