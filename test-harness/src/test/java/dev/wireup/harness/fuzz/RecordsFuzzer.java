package dev.wireup.harness.fuzz;

import dev.wireup.tree.link.LinkChecks;

/** However an encrypted stream is cut into reads or damaged, only what was sent comes out of it. */
public final class RecordsFuzzer {
    private RecordsFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        LinkChecks.onlyWhatWasSentIsRead(input);
    }
}
