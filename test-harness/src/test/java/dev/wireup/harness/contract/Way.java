package dev.wireup.harness.contract;

import java.util.stream.Stream;

/** The ways to launch, as the manual spells them. */
enum Way {
    COLD("cold"),
    POOLED("pooled"),
    MANUAL("manual"),
    SRUN("srun"),
    SPARK("Spark");

    private final String word;

    Way(String word) {
        this.word = word;
    }

    static Way of(String word) {
        return Stream.of(values())
                .filter(way -> way.word.equals(word))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("there is no way to launch named '" + word + "'"));
    }
}
