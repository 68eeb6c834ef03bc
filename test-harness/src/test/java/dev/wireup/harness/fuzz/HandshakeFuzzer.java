package dev.wireup.harness.fuzz;

import dev.wireup.tree.link.LinkChecks;

/** Whatever a stranger says to either end of a link, it is refused in our own words. */
public final class HandshakeFuzzer {
    private HandshakeFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        LinkChecks.nobodyProvesItselfWithoutTheSecret(input);
    }
}
