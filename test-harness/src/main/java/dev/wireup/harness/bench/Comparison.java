package dev.wireup.harness.bench;

import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;

/** One row of the table. Runs alternate, so that a change in the machine's load hits both launchers alike. */
record Comparison(String work, int runs, LoadJob ours, LoadJob peer, Figure figure, String unit, Target target) {
    private static final String ROW = "%-52s %10s %10s  %-16s %7s %7s  %s%n";

    interface Figure {
        double of(LoadJob launcher) throws IOException, InterruptedException;
    }

    /** A ratio to the peer's figure, or with {@code absolute} our own. */
    record Target(double most, boolean absolute) {}

    static void printHeading() {
        System.out.printf(ROW, "Medians", "Wireup", "Peer", "", "Ratio", "Target", "");
    }

    void print() throws IOException, InterruptedException {
        // The first run of each only fills the page cache.
        figure.of(ours);
        figure.of(peer);
        double[] ourFigures = new double[runs];
        double[] peerFigures = new double[runs];
        for (int run = 0; run < runs; run++) {
            ourFigures[run] = figure.of(ours);
            peerFigures[run] = figure.of(peer);
        }
        double our = median(ourFigures);
        double their = median(peerFigures);
        boolean met = (target.absolute() ? our : our / their) <= target.most();
        System.out.printf(
                ROW,
                work,
                amount(our),
                amount(their),
                peer.name(),
                String.format(Locale.ROOT, "%.2f", our / their),
                target.absolute() ? amount(target.most()) : target.most(),
                met ? "met" : "MISSED");
    }

    private String amount(double value) {
        return String.format(Locale.ROOT, "%.1f %s", value, unit);
    }

    private static double median(double[] figures) {
        Arrays.sort(figures);
        return figures[figures.length / 2];
    }
}
