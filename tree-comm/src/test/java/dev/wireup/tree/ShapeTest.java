package dev.wireup.tree;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapeTest {
    private static final int MEMBERS = 300;

    @ParameterizedTest
    @CsvSource({"0, 8", "1, 300", "2, 8", "8, 3", "2097152, 1"})
    void everyMemberIsAChildOfItsParentAlone(int fanOut, int expectedDepth) {
        var shape = new Shape(fanOut);
        var depths = new HashMap<>(Map.of(Shape.ROOT, 0));
        for (int parent = Shape.ROOT; parent <= MEMBERS; parent++) {
            for (int child : shape.childrenOf(parent, MEMBERS)) {
                assertThat(shape.parentOf(child)).isEqualTo(parent);
                assertThat(depths.put(child, depths.get(parent) + 1)).isNull();
            }
        }
        assertThat(depths).hasSize(MEMBERS + 1);
        assertThat(Collections.max(depths.values())).isEqualTo(expectedDepth);
    }

    @Test
    void aCrossoverIsTheLastCountOfItsShape() {
        assertThat(IntStream.of(1, 4, 5, 9, 10).mapToObj(new Shape.Crossover(4, 9)::shapeFor))
                .containsExactly(Shape.FLAT, Shape.FLAT, Shape.KARY, Shape.KARY, Shape.BINOMIAL);
    }
}
