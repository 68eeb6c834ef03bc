package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.tree.RangeSet;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the kernel says of processes. A file that cannot be read says nothing. */
public final class ProcFiles {
    /** In {@code /proc/PID/stat}, counted from the state that follows the name. */
    private static final int FLAGS_FIELD = 6;

    private static final int PF_EXITING = 4;
    private static final int PIECE_BYTES = 4096;

    private ProcFiles() {}

    /** Whether the process has begun to exit, or has gone. */
    public static boolean isDying(long pid) {
        String stat = statAfterName(pid);
        return stat.isEmpty() || (Long.parseLong(stat.split(" ", -1)[FLAGS_FIELD]) & PF_EXITING) != 0;
    }

    /** Whether a signal that this JVM blocks has been sent to it. */
    public static boolean isPending(int signal) {
        String mask = textAfter("\nShdPnd:", read("/proc/self/status"));
        return (Long.parseUnsignedLong(mask, 16) & 1L << (signal - 1)) != 0;
    }

    /** The CPUs that the process may run on. Empty if it has gone. */
    public static RangeSet cpusOf(long pid) {
        return RangeSet.parse(textAfter("\nCpus_allowed_list:", read(pid, "status")));
    }

    public static RangeSet onlineCpus() {
        return RangeSet.parse(read("/sys/devices/system/cpu/online").strip());
    }

    /** Not for one that is exiting, whose memory has gone before its descriptors do. */
    public static boolean isRunning(long pid) {
        return !read(pid, "cmdline").isEmpty();
    }

    /** The letter that {@code ps} shows, or X if the process has gone. */
    public static char stateOf(long pid) {
        String stat = statAfterName(pid);
        return stat.isEmpty() ? 'X' : stat.charAt(0);
    }

    /** How many descriptors this JVM may have. */
    static long descriptorLimit() {
        Matcher limit = Pattern.compile("Max open files +(\\d+)").matcher(read("/proc/self/limits"));
        return limit.find() ? Long.parseLong(limit.group(1)) : 0;
    }

    /** How many more this JVM may open. */
    public static long freeDescriptors() {
        String[] open = new File("/proc/self/fd").list();
        return open == null ? 0 : descriptorLimit() - open.length;
    }

    /** By the process and its descendants, to any file, pipe or terminal. */
    public static long bytesWritten(long pid) {
        return withDescendants(pid).stream()
                .mapToLong(each -> numberAfter("\nwchar:", read(each, "io")))
                .sum();
    }

    /** A file of the process's folder, as a byte string. */
    public static String read(long pid, String name) {
        return read("/proc/" + pid + "/" + name);
    }

    /** Where a link in the process's folder leads, as a byte string. */
    public static String linkOf(long pid, String name) {
        try {
            return ByteStrings.ofText(Files.readSymbolicLink(Path.of("/proc/" + pid, name))
                            .toString())
                    .replace(" (deleted)", "");
        } catch (IOException gone) {
            return "";
        }
    }

    /** Of the process and its descendants. */
    public static long pssKibibytes(long pid) {
        return withDescendants(pid).stream()
                .mapToLong(each -> numberAfter("\nPss:", read(each, "smaps_rollup")))
                .sum();
    }

    /** The process, and then its descendants from the top down. Empty if it has gone. */
    public static List<Long> withDescendants(long pid) {
        var processes = new ArrayList<>(List.of(pid));
        for (int index = 0; index < processes.size(); index++) {
            // Each thread lists the children that it has started.
            String tasks = "/proc/" + processes.get(index) + "/task/";
            String[] threads = new File(tasks).list();
            if (threads == null && index == 0) {
                return List.of();
            }
            for (String thread : Objects.requireNonNullElse(threads, new String[0])) {
                for (String child : read(tasks + thread + "/children").split(" ", -1)) {
                    if (!child.isBlank()) {
                        processes.add(Long.parseLong(child.strip()));
                    }
                }
            }
        }
        return processes;
    }

    /** The name may hold spaces and brackets itself. */
    private static String statAfterName(long pid) {
        String stat = read(pid, "stat");
        return stat.isEmpty() ? "" : stat.substring(stat.lastIndexOf(')') + 2);
    }

    /** Or 0 without such a label. */
    static long numberAfter(String label, String text) {
        String number = textAfter(label, text).replace(" kB", "");
        return number.isEmpty() ? 0 : Long.parseLong(number);
    }

    /** The rest of the label's line, or empty. */
    private static String textAfter(String label, String text) {
        int at = text.indexOf(label);
        return at < 0
                ? ""
                : text.substring(at + label.length(), text.indexOf('\n', at + 1))
                        .strip();
    }

    static String read(String path) {
        try (var file = new FileInputStream(path)) {
            // The methods that read a whole file first ask for its size, which /proc does not know.
            var text = new StringBuilder();
            byte[] piece = new byte[PIECE_BYTES];
            for (int count = file.read(piece); count > 0; count = file.read(piece)) {
                text.append(new String(piece, 0, count, ISO_8859_1));
            }
            return text.toString();
        } catch (IOException gone) {
            return "";
        }
    }
}
