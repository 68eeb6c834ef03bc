package dev.wireup.stepd.stacks;

import dev.wireup.stepd.program.ProcFiles;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Which file holds the code at each address of a process. */
final class MemoryMap {
    private final NavigableMap<Long, String> filesByStart = new TreeMap<>();
    private final Map<String, Long> bases = new HashMap<>();

    MemoryMap(long pid) {
        for (String line : ProcFiles.read(pid, "maps").split("\n", -1)) {
            int dash = line.indexOf('-');
            if (dash > 0) {
                int name = line.indexOf('/') < 0 ? line.indexOf('[') : line.indexOf('/');
                String file = name < 0 ? "" : line.substring(name).replace(" (deleted)", "");
                long start = Long.parseUnsignedLong(line, 0, dash, 16);
                filesByStart.put(start, file);
                bases.putIfAbsent(file, start);
            }
        }
    }

    /** It has no name yet, and is equal to the frame of another process that has loaded the file elsewhere. */
    StackFrame frameAt(long address) {
        Map.Entry<Long, String> mapping = filesByStart.floorEntry(address);
        String file = mapping == null ? "" : mapping.getValue();
        return new StackFrame("", "", file.isEmpty() ? "[no file]" : file, address - bases.getOrDefault(file, 0L));
    }

    boolean holds(StackFrame frame) {
        return bases.containsKey(frame.library());
    }

    long addressOf(StackFrame frame) {
        return bases.getOrDefault(frame.library(), 0L) + frame.offset();
    }
}
