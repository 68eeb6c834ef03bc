package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies text to the executor's log, and remembers its last lines for a failure's message. Any thread. */
final class TextLog {
    private static final Logger LOG = LoggerFactory.getLogger(MpiStage.class);
    private static final int MAX_LINE_CHARS = 1000;
    private static final int LINES_KEPT = 20;

    private final String source;
    private final Deque<String> last = new ArrayDeque<>();

    TextLog(String source) {
        this.source = source;
    }

    /** Reads to the end. A long line is logged in pieces. */
    void read(InputStream stream) {
        var line = new StringBuilder();
        try (var text = new BufferedReader(new InputStreamReader(stream, UTF_8))) {
            for (int each = text.read(); each >= 0; each = text.read()) {
                if (each != '\n') {
                    line.append((char) each);
                }
                if (each == '\n' || (line.length() >= MAX_LINE_CHARS && !Character.isHighSurrogate((char) each))) {
                    add(line.toString());
                    line.setLength(0);
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot read all that {} wrote", source, e);
        }
        if (!line.isEmpty()) {
            add(line.toString());
        }
    }

    synchronized List<String> lastLines() {
        return List.copyOf(last);
    }

    String quote() {
        return quote(source, lastLines());
    }

    /** Continues a message on new lines, or is empty. */
    static String quote(String source, List<String> lines) {
        return lines.isEmpty() ? "" : "\nThe last lines of " + source + ":\n  " + String.join("\n  ", lines);
    }

    private synchronized void add(String line) {
        LOG.info("{}: {}", source, line);
        if (last.size() == LINES_KEPT) {
            last.removeFirst();
        }
        last.addLast(line);
    }
}
