package dev.wireup.launcher.cli;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.HeapLimit;
import java.util.ArrayList;
import java.util.List;

/**
 * Cuts a {@code -configfile} into lines of words. Quotes keep a word together, {@code #} starts a comment, and a
 * backslash at the end of a line continues it. Nothing is expanded.
 */
final class ConfigFile {
    private static final HeapLimit MAX_PROGRAMS = HeapLimit.of(1 << 18, 2000);
    private static final int MAX_MEBIBYTES = 4;

    /** A line with at least one word, numbered from 1 where it starts. */
    record Line(int number, List<String> words) {}

    private ConfigFile() {}

    /** A job has the same limit, whether its programs come from a file or from the command line. */
    static void requireRoomForPrograms(int count) throws UsageException {
        if (MAX_PROGRAMS.isPassedBy(count)) {
            throw new UsageException("more programs than " + MAX_PROGRAMS.describeCount());
        }
    }

    static List<Line> read(UserFiles files, String path) throws UsageException {
        var lines = new ArrayList<Line>();
        var current = new Line(0, List.of());
        boolean continued = false;
        int number = 0;
        int words = 0;
        for (String line : files.lines(path, MAX_MEBIBYTES)) {
            number++;
            current = continued ? current : new Line(number, new ArrayList<>());
            int before = current.words().size();
            try {
                String text = line.stripTrailing();
                continued = text.endsWith("\\");
                // A comment hides the backslash.
                continued &=
                        Values.addWords(text.substring(0, text.length() - (continued ? 1 : 0)), true, current.words());
                words += current.words().size() - before;
                Values.requireRoomFor(words);
                if (before == 0 && !current.words().isEmpty()) {
                    lines.add(current);
                }
                requireRoomForPrograms(lines.size());
            } catch (UsageException e) {
                throw e.at(path, number);
            }
        }
        return lines;
    }
}
