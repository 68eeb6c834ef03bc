package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** A file of srun's --multi-prog is passed over, or gives each rank one of its programs or none. */
public final class MultiProgFuzzer {
    private static final int RANKS = 8;

    private MultiProgFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        MultiProg.parse(new String(input, ISO_8859_1), RANKS).ifPresent(file -> {
            assertThat(file.commands()).noneMatch(List::isEmpty);
            assertThat(file.lineOfRank())
                    .hasSize(RANKS)
                    .allMatch(line -> line >= -1 && line < file.commands().size());
        });
    }
}
