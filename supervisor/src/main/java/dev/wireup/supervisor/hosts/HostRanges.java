package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's way to write many names: {@code n[08-11]}, {@code rack[1-2]n[1,3-4]}. */
public final class HostRanges {
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:\\s*-\\s*(\\d{1,18}))?");

    private HostRanges() {}

    /** Cuts at the commas and line ends outside brackets, and drops empty pieces. */
    static List<String> split(String list) {
        var pieces = new ArrayList<String>();
        boolean inside = false;
        int start = 0;
        for (int at = 0; at <= list.length(); at++) {
            char each = at == list.length() ? '\n' : list.charAt(at);
            inside = each == '[' || (inside && each != ']');
            if (each == '\n' || (each == ',' && !inside)) {
                pieces.add(list.substring(start, at).strip());
                start = at + 1;
            }
        }
        pieces.removeIf(String::isEmpty);
        return pieces;
    }

    /** Slurm writes 2,2,2,1 as {@code 2(x3),1}. */
    public static List<Integer> expandCounts(String source, String text) throws UsageException {
        var counts = new ArrayList<Integer>();
        for (String run : split(text)) {
            String[] parts =
                    run.endsWith(")") ? run.substring(0, run.length() - 1).split("\\(x", 2) : new String[] {run};
            int times = parts.length == 1 ? 1 : Values.count(source, parts[1], 1, HostList.MAX_HOSTS - counts.size());
            counts.addAll(Collections.nCopies(times, Values.count(source, parts[0], 0, HostList.MAX_SLOTS)));
        }
        return counts;
    }

    static List<String> expand(String pattern) throws UsageException {
        List<String> names = List.of("");
        int start = 0;
        for (int open = pattern.indexOf('['); open >= 0; open = pattern.indexOf('[', start)) {
            int close = pattern.indexOf(']', open);
            if (close < 0) {
                throw new UsageException("a '[' is not closed in " + UsageException.quoted(pattern));
            }
            List<String> numbers =
                    numbers(pattern, pattern.substring(open + 1, close), HostList.MAX_HOSTS / names.size());
            names = joined(names, pattern.substring(start, open), numbers);
            start = close + 1;
        }
        return joined(names, pattern.substring(start), List.of(""));
    }

    private static List<String> joined(List<String> starts, String middle, List<String> ends) throws UsageException {
        var names = new ArrayList<String>();
        for (String start : starts) {
            if (start.length() + middle.length() > HostList.MAX_NAME_BYTES) {
                throw new UsageException(
                        "a host's name is longer than the limit of " + HostList.MAX_NAME_BYTES + " bytes");
            }
            for (String end : ends) {
                names.add(start + middle + end);
            }
        }
        return names;
    }

    /** Each is as wide as its range's first number was written. */
    private static List<String> numbers(String pattern, String ranges, int limit) throws UsageException {
        var numbers = new ArrayList<String>();
        for (String text : ranges.split(",", -1)) {
            Matcher range = RANGE.matcher(text.strip());
            if (!range.matches()) {
                throw UsageException.badValue("a range of hosts", "numbers, as in [1-4,08]", "[" + ranges + "]");
            }
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (last < first) {
                throw new UsageException("the range in " + UsageException.quoted(pattern) + " runs backwards");
            } else if (last - first >= limit - numbers.size()) {
                throw new UsageException(UsageException.quoted(pattern) + " names more than the limit of "
                        + HostList.MAX_HOSTS + " hosts");
            }
            for (long number = first; number <= last; number++) {
                String digits = Long.toString(number);
                numbers.add("0".repeat(Math.max(0, range.group(1).length() - digits.length())) + digits);
            }
        }
        return numbers;
    }
}
