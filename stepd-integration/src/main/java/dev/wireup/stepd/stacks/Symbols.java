package dev.wireup.stepd.stacks;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.ProcFiles;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names the frames of many processes. Ranks run the same files, so one run of the tool usually serves them all. */
final class Symbols {
    /** Well within what a command line holds. */
    private static final int MAX_ADDRESSES = 20_000;
    /** What elfutils adds to a name: its version, the part of a split function, or where it was inlined. */
    private static final Pattern SUFFIX =
            Pattern.compile("( inlined at .*|@.*| \\[clone .*|\\.(cold|part|isra|constprop|lto_priv)\\b.*)$");

    private static final Pattern EXPORTED = Pattern.compile("(\\w+) [TW] (\\p{XDigit}{1,16}) (\\p{XDigit}{1,16})");
    private static final int MAX_JUMP_BYTES = 5;

    private final Map<String, NavigableMap<Long, String>> jumpsByLibrary = new HashMap<>();
    private final Map<StackFrame, List<StackFrame>> named = new HashMap<>();
    private final Set<StackFrame> overdue = new HashSet<>();

    Symbols(Collection<Sample> samples, Tools tools) {
        var unnamed = new LinkedHashSet<StackFrame>();
        samples.forEach(sample -> unnamed.addAll(sample.stack().frames()));
        unnamed.removeIf(frame -> !frame.function().isEmpty());
        for (Sample sample : samples) {
            List<StackFrame> batch = unnamed.stream()
                    .filter(sample.map()::holds)
                    .limit(MAX_ADDRESSES)
                    .toList();
            if (!batch.isEmpty() && ProcFiles.isRunning(sample.pid())) {
                Tools.find("eu-addr2line", sample.pid()).ifPresent(tool -> read(tool, sample, batch, tools));
                // Another process can stand in for one that has ended meanwhile.
                boolean settled = ProcFiles.isRunning(sample.pid()) && !tools.isOutOfTime();
                batch.stream()
                        .filter(frame -> settled || named.containsKey(frame))
                        .forEach(unnamed::remove);
            }
        }
        if (tools.isOutOfTime()) {
            overdue.addAll(unnamed);
        }
        samples.forEach(sample -> nameMpiEntry(sample, tools));
    }

    /** One address is several frames where functions were inlined. */
    Sample name(Sample sample) {
        List<StackFrame> frames = sample.stack().frames();
        return sample.with(
                frames.stream()
                        .flatMap(frame -> named.getOrDefault(frame, List.of(frame)).stream())
                        .toList(),
                frames.stream().anyMatch(overdue::contains) ? "eu-addr2line has taken too long" : "");
    }

    /** In Intel MPI some functions, such as MPI_Recv, are only a jump to the code after them, which has no name. */
    private void nameMpiEntry(Sample sample, Tools tools) {
        StackFrame entry = sample.stack().frames().stream()
                .filter(StackFrame::isInMpi)
                .reduce((inner, outer) -> outer)
                .orElse(null);
        if (entry == null
                || !named.getOrDefault(entry, List.of(entry)).get(0).function().isEmpty()) {
            return;
        }
        Map.Entry<Long, String> before = jumpsByLibrary
                .computeIfAbsent(entry.library(), library -> jumpsIn(library, sample.pid(), tools))
                .floorEntry(entry.offset());
        if (before != null) {
            named.put(entry, List.of(new StackFrame(before.getValue(), "", entry.library(), entry.offset())));
        }
    }

    /** The library's exported functions by offset. Only those that are too short to be more than a jump have a name. */
    private static NavigableMap<Long, String> jumpsIn(String library, long pid, Tools tools) {
        var functions = new TreeMap<Long, String>();
        Tools.find("eu-nm", pid).stream()
                .flatMap(tool -> tools.run(List.of(tool, "-D", "-P", ByteStrings.text(library))).stream())
                .map(EXPORTED::matcher)
                .filter(Matcher::matches)
                .forEach(symbol -> functions.put(
                        Long.parseUnsignedLong(symbol.group(2), 16),
                        Long.parseUnsignedLong(symbol.group(3), 16) <= MAX_JUMP_BYTES ? symbol.group(1) : ""));
        return functions;
    }

    /** The tool prints each address, and then a line with a function and one with a source for each of its frames. */
    private void read(String tool, Sample sample, List<StackFrame> batch, Tools tools) {
        var byAddress = new LinkedHashMap<String, StackFrame>();
        batch.forEach(
                frame -> byAddress.put(String.format("0x%016x", sample.map().addressOf(frame)), frame));
        var command = new ArrayList<>(List.of(tool, "-a", "-f", "-i", "-C", "-p", Long.toString(sample.pid())));
        command.addAll(byAddress.keySet());
        StackFrame frame = null;
        String function = null;
        for (String line : tools.run(command)) {
            if (byAddress.containsKey(line)) {
                frame = byAddress.get(line);
                function = null;
            } else if (function == null) {
                function = SUFFIX.matcher(line).replaceFirst("").replace("??", "");
            } else if (frame != null) {
                String source = line.startsWith("??") ? "" : line.replaceFirst("(:\\d+):\\d+$", "$1");
                named.computeIfAbsent(frame, unused -> new ArrayList<>())
                        .add(new StackFrame(function, source, frame.library(), frame.offset()));
                function = null;
            }
        }
    }
}
