package dev.wireup.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ProcessMappingTest {
    @Test
    void blockUnevenAndCyclicLayoutsListEveryRank() {
        assertThat(ProcessMapping.format(new int[] {0, 0, 0, 0})).contains("(vector,(0,1,4))");
        assertThat(ProcessMapping.format(new int[] {0, 0, 1, 1})).contains("(vector,(0,2,2))");
        assertThat(ProcessMapping.format(new int[] {0, 0, 0, 1})).contains("(vector,(0,1,3),(1,1,1))");
        assertThat(ProcessMapping.format(new int[] {0, 1, 0, 1})).contains("(vector,(0,2,1),(0,2,1))");
    }

    @Test
    void aMappingThatWouldCrashMpich4IsMissing() {
        assertThat(ProcessMapping.format(cyclic(83)).orElseThrow()).hasSize(672);
        assertThat(ProcessMapping.format(cyclic(84))).isEmpty();
    }

    @Test
    void anyLayoutExpandsBackToItself() {
        var random = new Random(1);
        for (int round = 0; round < 500; round++) {
            int[] nodes = random.ints(1 + random.nextInt(60), 0, 1 + random.nextInt(4))
                    .toArray();

            assertThat(expand(ProcessMapping.format(nodes).orElseThrow())).isEqualTo(nodes);
        }
    }

    @Test
    void aRepeatingMappingIsTheShortestStartThatGivesTheWholeLayout() {
        assertThat(ProcessMapping.formatRepeating(cyclic(100))).contains("(vector,(0,2,1))");
        var random = new Random(2);
        for (int round = 0; round < 500; round++) {
            int[] start = random.ints(1 + random.nextInt(8), 0, 3).toArray();
            int[] nodes = IntStream.range(0, 1 + random.nextInt(400))
                    .map(rank -> start[rank % start.length])
                    .toArray();

            int[] listed = expand(ProcessMapping.formatRepeating(nodes).orElseThrow());

            assertThat(listed.length).isLessThanOrEqualTo(start.length);
            assertThat(IntStream.range(0, nodes.length)
                            .map(rank -> listed[rank % listed.length])
                            .toArray())
                    .isEqualTo(nodes);
        }
    }

    private static int[] expand(String mapping) {
        var expanded = IntStream.builder();
        Matcher block = Pattern.compile("\\((\\d+),(\\d+),(\\d+)\\)").matcher(mapping);
        while (block.find()) {
            int each = Integer.parseInt(block.group(3));
            for (int rank = 0; rank < Integer.parseInt(block.group(2)) * each; rank++) {
                expanded.add(Integer.parseInt(block.group(1)) + rank / each);
            }
        }
        return expanded.build().toArray();
    }

    private static int[] cyclic(int blocks) {
        return IntStream.range(0, 2 * blocks).map(rank -> rank % 2).toArray();
    }
}
