package dev.wireup.harness.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Prints Wireup's figures beside Hydra's. Runs alternate, so that a change in the machine's load hits both alike. */
public final class Benchmark {
    private static final String ROW = "%-48s %10s %10s %7s %8s  %s%n";
    private static final int LAUNCH_RUNS = 41;
    private static final int EXCHANGE_RUNS = 11;
    private static final int MEMORY_RUNS = 3;

    private final LoadJob wireup;
    private final LoadJob hydra;

    private interface Measurement<T> {
        T take(LoadJob launcher) throws IOException, InterruptedException;
    }

    private record Samples<T>(List<T> ours, List<T> theirs) {}

    private Benchmark(LoadJob wireup, LoadJob hydra) {
        this.wireup = wireup;
        this.hydra = hydra;
    }

    /** The arguments are the paths of our mpiexec, Hydra's, and pmiload. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        new Benchmark(new LoadJob(arguments[0], arguments[2]), new LoadJob(arguments[1], arguments[2])).run();
    }

    private void run() throws IOException, InterruptedException {
        System.out.printf(ROW, "Medians", "Wireup", "Hydra", "Ratio", "Target", "");
        Samples<LoadJob.Times> launch = alternate(LAUNCH_RUNS, each -> each.time(2, "1", "init"));
        printTimes("cold launch, 2 ranks", launch, LoadJob.Times::wholeMillis, 35);

        Samples<LoadJob.Times> exchange = alternate(EXCHANGE_RUNS, each -> each.time(256, "1", "exchange", "200"));
        printTimes("exchange 200, 256 ranks: first fence to last", exchange, LoadJob.Times::exchangeMillis, 1.1);
        printTimes("exchange 200, 256 ranks: the whole cold job", exchange, LoadJob.Times::wholeMillis, 1.1);

        Samples<Double> memory = alternate(MEMORY_RUNS, each -> each.launcherMegabytes(64));
        double ours = median(memory.ours(), Function.identity());
        double theirs = median(memory.theirs(), Function.identity());
        print("launcher's memory (PSS), 64 ranks", "MB", ours, theirs, "80 MB", ours <= 80);
    }

    private <T> Samples<T> alternate(int runs, Measurement<T> measurement) throws IOException, InterruptedException {
        // The first run of each only fills the page cache.
        measurement.take(wireup);
        measurement.take(hydra);
        var samples = new Samples<T>(new ArrayList<>(), new ArrayList<>());
        for (int run = 0; run < runs; run++) {
            samples.ours().add(measurement.take(wireup));
            samples.theirs().add(measurement.take(hydra));
        }
        return samples;
    }

    private static <T> void printTimes(String work, Samples<T> samples, Function<T, Double> figure, double target) {
        double ours = median(samples.ours(), figure);
        double theirs = median(samples.theirs(), figure);
        print(work, "ms", ours, theirs, Double.toString(target), ours / theirs <= target);
    }

    private static void print(String work, String unit, double ours, double theirs, String target, boolean met) {
        System.out.printf(
                ROW,
                work,
                String.format(Locale.ROOT, "%.1f %s", ours, unit),
                String.format(Locale.ROOT, "%.1f %s", theirs, unit),
                String.format(Locale.ROOT, "%.2f", ours / theirs),
                target,
                met ? "met" : "MISSED");
    }

    private static <T> double median(List<T> samples, Function<T, Double> figure) {
        return samples.stream().map(figure).sorted().toList().get(samples.size() / 2);
    }
}
