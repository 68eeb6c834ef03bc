package dev.wireup.launcher.cli;

import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.input.UserFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Cuts a {@code -configfile} into lines of words. Quotes keep a word together, {@code #} starts a comment, and a
 * backslash at the end of a line continues it. Nothing is expanded.
 */
final class ConfigFile {
    private static final int MAX_MEBIBYTES = 4;
    private static final Pattern PIECE = Pattern.compile("(?<gap>\\s+)|'[^']*'|\"[^\"]*\"|(?<bare>[^\\s'\"]+)");

    /** A line with at least one word, numbered from 1 where it starts. */
    record Line(int number, List<String> words) {}

    private ConfigFile() {}

    static List<Line> read(UserFiles files, String path) throws UsageException {
        var lines = new ArrayList<Line>();
        boolean continued = false;
        int number = 0;
        for (String line : files.lines(path, MAX_MEBIBYTES)) {
            number++;
            if (!continued) {
                lines.add(new Line(number, new ArrayList<>()));
            }
            try {
                continued = split(line, lines.get(lines.size() - 1).words());
            } catch (UsageException e) {
                throw e.at(path, number);
            }
        }
        lines.removeIf(line -> line.words().isEmpty());
        return lines;
    }

    /** Adds a line's words, and returns whether the next line continues it. */
    private static boolean split(String line, List<String> words) throws UsageException {
        String trimmed = line.stripTrailing();
        boolean continued = trimmed.endsWith("\\");
        String text = (continued ? trimmed.substring(0, trimmed.length() - 1) : trimmed) + " ";
        Matcher piece = PIECE.matcher(text);
        StringBuilder word = null;
        for (int at = 0; at < text.length(); at = piece.end()) {
            if (word == null && text.charAt(at) == '#') {
                return false;
            } else if (!piece.region(at, text.length()).lookingAt()) {
                throw new UsageException("a " + text.charAt(at) + " quote is not closed");
            } else if (piece.group("gap") == null) {
                int quote = piece.group("bare") == null ? 1 : 0;
                word = word == null ? new StringBuilder() : word;
                word.append(text, at + quote, piece.end() - quote);
            } else if (word != null) {
                words.add(word.toString());
                word = null;
            }
        }
        return continued;
    }
}
