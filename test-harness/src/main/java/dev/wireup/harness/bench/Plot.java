package dev.wireup.harness.bench;

import java.util.List;
import java.util.Locale;

/** Draws ratios as bars that grow from 1, on a logarithmic scale. */
final class Plot {
    private static final int LABEL_WIDTH = 430;
    private static final int OCTAVE_WIDTH = 70;
    private static final int LOWEST_OCTAVE = -4;
    private static final int HIGHEST_OCTAVE = 1;
    private static final int ROW_HEIGHT = 26;
    private static final int TOP = 34;

    private Plot() {}

    record Bar(String label, double ratio) {}

    static String svgOf(List<Bar> bars) {
        int bottom = TOP + ROW_HEIGHT * bars.size();
        var svg = new StringBuilder();
        add(
                svg,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f'"
                        + " height='%d' font-family='sans-serif' font-size='13'>",
                xOf(Math.pow(2, HIGHEST_OCTAVE)) + 60,
                bottom + 26);
        add(svg, "<rect width='100%%' height='100%%' fill='white'/>");
        add(svg, "<text x='10' y='20'>Wireup's time over its peer's. To the left of 1, Wireup is faster.</text>");
        for (int octave = LOWEST_OCTAVE; octave <= HIGHEST_OCTAVE; octave++) {
            double x = xOf(Math.pow(2, octave));
            add(svg, "<path d='M%.0f %dV%d' stroke='%s'/>", x, TOP, bottom, octave == 0 ? "#777" : "#ddd");
            add(
                    svg,
                    "<text x='%.0f' y='%d' text-anchor='middle'>%s</text>",
                    x,
                    bottom + 16,
                    octave < 0 ? "1/" + (1 << -octave) : 1 << octave);
        }
        int y = TOP;
        for (Bar bar : bars) {
            add(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>", LABEL_WIDTH - 8, y + 17, bar.label());
            add(
                    svg,
                    "<rect x='%.0f' y='%d' width='%.0f' height='16' fill='%s'/>",
                    xOf(Math.min(bar.ratio(), 1)),
                    y + 5,
                    Math.abs(xOf(bar.ratio()) - xOf(1)),
                    bar.ratio() <= 1 ? "#4a90c2" : "#e08a3c");
            add(svg, "<text x='%.0f' y='%d'>%.2f</text>", xOf(Math.max(bar.ratio(), 1)) + 6, y + 17, bar.ratio());
            y += ROW_HEIGHT;
        }
        return svg.append("</svg>\n").toString();
    }

    private static double xOf(double ratio) {
        double octave = Math.max(LOWEST_OCTAVE, Math.min(HIGHEST_OCTAVE, Math.log(ratio) / Math.log(2)));
        return LABEL_WIDTH + OCTAVE_WIDTH * (octave - LOWEST_OCTAVE);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is in a library that nothing else needs.
    private static void add(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
