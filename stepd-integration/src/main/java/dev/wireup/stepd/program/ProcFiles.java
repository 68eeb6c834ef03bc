package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the kernel says of processes. A file that cannot be read says nothing. */
public final class ProcFiles {
    /** The status of a process that was sent KILL, or of a shell whose command was. */
    public static final int KILLED = 137;

    private static final List<String> MEMORY_EVENTS = findMemoryEvents();

    /** In {@code /proc/PID/stat}, counted from the state that follows the name. */
    private static final int FLAGS_FIELD = 6;

    private static final int PF_EXITING = 4;

    /** Any library of MPI's own but those of its other languages' bindings, such as libmpifort and libmpi_cxx. */
    private static final Pattern MPI_LIBRARY =
            Pattern.compile("/libmpi(?!fort|f\\d|cxx|ch(fort|cxx)|_(cxx|mpifh|usempi|ilp64))[^/\n]*\\.so");

    private ProcFiles() {}

    /** Whether the process has begun to exit, or has gone. */
    public static boolean isDying(long pid) {
        String stat = read("/proc/" + pid + "/stat");
        return stat.isEmpty()
                || (Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[FLAGS_FIELD]) & PF_EXITING)
                        != 0;
    }

    /** Whether a signal that this JVM blocks has been sent to it. */
    public static boolean isPending(int signal) {
        String status = read("/proc/self/status");
        int at = status.indexOf("ShdPnd:");
        String mask = status.substring(at + "ShdPnd:".length(), status.indexOf('\n', at))
                .strip();
        return (Long.parseUnsignedLong(mask, 16) & 1L << (signal - 1)) != 0;
    }

    /** The MPI library that the process has loaded, or else its own executable; as the process names it. */
    static String mpiFileOf(long pid) throws IOException {
        Optional<String> mapped = read("/proc/" + pid + "/maps")
                .lines()
                .filter(line -> MPI_LIBRARY.matcher(line).find())
                .findFirst();
        return mapped.isPresent()
                ? ByteStrings.text(mapped.get().substring(mapped.get().indexOf('/')))
                : Files.readSymbolicLink(Path.of("/proc/" + pid + "/exe")).toString();
    }

    /** Not for one that is exiting, whose memory has gone before its descriptors do. */
    public static boolean isRunning(long pid) {
        return !read("/proc/" + pid + "/cmdline").isEmpty();
    }

    public static boolean hasMpiLoaded(long pid) {
        return MPI_LIBRARY.matcher(read("/proc/" + pid + "/maps")).find();
    }

    /** The letter that {@code ps} shows, or X if the process has gone. */
    public static char stateOf(long pid) {
        String stat = read(pid, "stat");
        return stat.isEmpty() ? 'X' : stat.charAt(stat.lastIndexOf(')') + 2);
    }

    /** The process itself or, behind a wrapper, the descendant that has loaded MPI, or else the last that runs. */
    public static long programOf(long pid) {
        List<Long> processes = withDescendants(pid);
        if (processes.size() <= 1) {
            return pid;
        }
        return processes.stream()
                .filter(ProcFiles::hasMpiLoaded)
                .findFirst()
                .or(() -> processes.stream().filter(ProcFiles::isRunning).reduce((earlier, later) -> later))
                .orElse(pid);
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
                .mapToLong(each -> numberAfter("\nPss:", read("/proc/" + each + "/smaps_rollup")))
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

    /** How many processes of our cgroup the kernel has killed for lack of memory. */
    public static long memoryKills() {
        long kills = 0;
        for (String file : MEMORY_EVENTS) {
            kills += numberAfter("\noom_kill ", read(file));
        }
        return kills;
    }

    private static List<String> findMemoryEvents() {
        var files = new ArrayList<String>();
        for (String line : read("/proc/self/cgroup").split("\n", -1)) {
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && (fields[1].equals("memory") || fields[1].isEmpty())) {
                String file = "/sys/fs/cgroup/" + fields[1] + fields[2]
                        + (fields[1].isEmpty() ? "/memory.events" : "/memory.oom_control");
                if (new File(file).exists()) {
                    files.add(file);
                }
            }
        }
        return files;
    }

    private static long numberAfter(String label, String text) {
        int at = text.indexOf(label);
        return at < 0
                ? 0
                : Long.parseLong(text.substring(at + label.length(), text.indexOf('\n', at + 1))
                        .replace("kB", "")
                        .strip());
    }

    private static String read(String path) {
        try (var file = new FileInputStream(path)) {
            // Not readAllBytes, which first asks for a size that /proc does not have.
            return new String(file.readNBytes(Integer.MAX_VALUE), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}
