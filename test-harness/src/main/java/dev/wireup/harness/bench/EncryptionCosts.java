package dev.wireup.harness.bench;

import java.io.IOException;
import java.util.List;

/** The rows for what encryption costs. Faked nodes would be left in clear, so each side is told its rule. */
final class EncryptionCosts {
    private static final int ROUNDS = 2000;
    private static final int MEGABYTES = 1000;
    private static final double LEAST_MEGABYTES_PER_SECOND = 300;

    private interface Figure {
        double of(LoadJob job) throws IOException, InterruptedException;
    }

    private EncryptionCosts() {}

    static List<Comparison> of(LoadJob wireup) throws IOException {
        LoadJob two = wireup.with("-launcher fork -hosts 127.0.1.1,127.0.1.2");
        // Both JVMs and the ranks share one core, so each of them is at least that fast on its own.
        LoadJob oneCore = wireup.with("-launcher fork -hosts 127.0.1.1").onOneCore();
        return List.of(
                row(
                        "launch, 2 nodes",
                        41,
                        two,
                        job -> job.time(2, "1 init").wholeMillis(),
                        new Comparison.Target(1.2, false)),
                row(
                        "1,000 warm fences, 2 nodes",
                        15,
                        two,
                        job -> job.time(2, "2 warm " + ROUNDS).exchangeMillis() * 1000 / ROUNDS,
                        new Comparison.Target(1.1, false)),
                row(
                        "1 GB of lines, all on one core",
                        5,
                        oneCore,
                        job -> job.forward(2, MEGABYTES),
                        new Comparison.Target(Math.floor(1000 * MEGABYTES / LEAST_MEGABYTES_PER_SECOND), true)));
    }

    private static Comparison row(String work, int runs, LoadJob job, Figure millis, Comparison.Target target) {
        LoadJob always = job.with("--encrypt always");
        LoadJob never = job.with("--encrypt never");
        return new Comparison(
                "encrypted: " + work,
                runs,
                () -> millis.of(always),
                "--encrypt never",
                () -> millis.of(never),
                "ms",
                target);
    }
}
