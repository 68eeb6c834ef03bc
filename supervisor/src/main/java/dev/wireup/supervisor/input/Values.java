package dev.wireup.supervisor.input;

import dev.wireup.tree.HeapLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Reads the operands of options. Each error names the option, what it needs and what it got. */
public final class Values {
    private static final long MAX_SECONDS = 1_000_000_000;

    /** As many as the largest config file can hold. */
    private static final HeapLimit MAX_WORDS = HeapLimit.of(1 << 21, 200);

    private Values() {}

    public static void requireRoomFor(int words) throws UsageException {
        if (MAX_WORDS.isPassedBy(words)) {
            throw new UsageException("more words than " + MAX_WORDS.describeCount());
        }
    }

    public static int count(String option, String text, int least, int most) throws UsageException {
        long count = Long.MIN_VALUE;
        try {
            count = Integer.parseInt(text.strip());
        } catch (NumberFormatException expected) {
            // The message is the same as for a number out of range.
        }
        if (count < least || count > most) {
            throw UsageException.badValue(option, "a whole number from " + least + " to the limit of " + most, text);
        }
        return (int) count;
    }

    public static Duration seconds(String option, String text) throws UsageException {
        if (!text.strip().matches("\\d{1,10}(\\.\\d{0,9})?|\\.\\d{1,9}") || Double.parseDouble(text) > MAX_SECONDS) {
            throw UsageException.badValue(option, "a number of seconds up to " + MAX_SECONDS, text);
        }
        return Duration.ofNanos(Math.round(Double.parseDouble(text) * 1e9));
    }

    /** Hydra's scripts write 0 or -1 for no limit. */
    public static Duration timeout(String option, String text) throws UsageException {
        return text.isBlank() || text.strip().equals("-1") ? Duration.ZERO : seconds(option, text);
    }

    public static String nonEmpty(String option, String text) throws UsageException {
        if (text.isEmpty()) {
            throw UsageException.badValue(option, "a name", text);
        }
        return text;
    }

    public static List<String> names(String text) {
        return Arrays.stream(text.split(",", -1)).map(String::strip).toList();
    }

    /** As Open MPI and Intel MPI read a parameter that is on or off. */
    public static boolean truth(String option, String text) throws UsageException {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "enable", "enabled", "on" -> true;
            case "false", "f", "no", "n", "disable", "disabled", "off" -> false;
            default -> {
                if (!text.strip().matches("-?\\d{1,9}")) {
                    throw UsageException.badValue(option, "'true' or 'false'", text);
                }
                yield Integer.parseInt(text.strip()) != 0;
            }
        };
    }

    /** Cuts at blanks. Quotes keep a word together, and nothing is expanded. */
    public static List<String> words(String option, String text) throws UsageException {
        var words = new ArrayList<String>();
        try {
            addWords(text, false, words);
        } catch (UsageException e) {
            throw new UsageException(option + ": " + e.getMessage());
        }
        return words;
    }

    /** The same. With {@code comments}, a word that starts with # ends the text, and false is returned. */
    public static boolean addWords(String text, boolean comments, List<String> words) throws UsageException {
        var word = new StringBuilder();
        boolean inWord = false;
        for (int at = 0; at <= text.length(); at++) {
            char next = at < text.length() ? text.charAt(at) : ' ';
            if (comments && !inWord && next == '#') {
                return false;
            } else if (next == '"' || next == '\'') {
                int end = text.indexOf(next, at + 1);
                if (end < 0) {
                    throw new UsageException("a " + next + " quote is not closed");
                }
                word.append(text, at + 1, end);
                at = end;
            } else if (next > ' ') {
                word.append(next);
            } else if (inWord) {
                words.add(word.toString());
                requireRoomFor(words.size());
                word.setLength(0);
            }
            inWord = next > ' ';
        }
        return true;
    }
}
