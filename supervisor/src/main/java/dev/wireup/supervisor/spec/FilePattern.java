package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.input.UsageException;
import java.util.regex.Pattern;

/** The name of a rank's output file, or the start of its lines, with Hydra's {@code %} substitutions. */
public final class FilePattern {
    private static final String LETTERS = "rhtgp%";

    private static final Pattern STEP_BY_ITSELF = Pattern.compile("(?<!%[rhp]|\\d)%g(?![%\\d])");

    private final String pattern;

    public FilePattern(String option, String pattern) throws UsageException {
        for (int at = pattern.indexOf('%'); at >= 0; at = pattern.indexOf('%', at + 2)) {
            if (at + 1 == pattern.length() || LETTERS.indexOf(pattern.charAt(at + 1)) < 0) {
                throw UsageException.badValue(option, "a name in which % is followed by r, h, t, g, p or %", pattern);
            }
        }
        this.pattern = pattern;
    }

    /** Whether two steps can never get the same name, as they can from {@code %g%r}. */
    public boolean namesStepsApart() {
        return STEP_BY_ITSELF.matcher(pattern.replace("%%", "_")).find();
    }

    public String expand(int step, int rank, String host, int node, long seconds) {
        var name = new StringBuilder();
        int start = 0;
        for (int at = pattern.indexOf('%'); at >= 0; at = pattern.indexOf('%', start)) {
            name.append(pattern, start, at);
            switch (pattern.charAt(at + 1)) {
                case 'r' -> name.append(rank);
                case 'h' -> name.append(host);
                case 't' -> name.append(seconds);
                case 'p' -> name.append(node);
                case 'g' -> name.append(step);
                default -> name.append('%');
            }
            start = at + 2;
        }
        return name.append(pattern, start, pattern.length()).toString();
    }
}
