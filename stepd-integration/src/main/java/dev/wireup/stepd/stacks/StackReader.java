package dev.wireup.stepd.stacks;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.ProcessSignals;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one process's stack with elfutils or gdb, and its Python functions with py-spy. */
final class StackReader {
    private static final String MAX_FRAMES = "128";
    private static final Pattern ADDRESS = Pattern.compile("#\\d+ +0x(\\p{XDigit}{1,16})\\b.*");
    private static final Pattern GDB_FRAME =
            Pattern.compile("#\\d+ +0x(\\p{XDigit}{1,16}) in (.*?) \\(.*?\\)(?: at (.*)| from .*)?");
    private static final Pattern THREAD = Pattern.compile("(?:TID|Thread) (\\d+)\\b.*");
    private static final Pattern PYTHON_FRAME = Pattern.compile(" {4}(\\S.*?) \\((.*:\\d+)\\)");

    private final String pid;
    private final long process;
    private final MemoryMap map;
    private final Tools tools;
    private String thread;
    private List<StackFrame> frames = List.of();
    private String lack = "install elfutils (eu-stack) or gdb there";
    private boolean hasAttached;

    private StackReader(long process, MemoryMap map, Tools tools) {
        this.process = process;
        this.map = map;
        this.tools = tools;
        pid = Long.toString(process);
        thread = pid;
    }

    /** The process stands still for some milliseconds. */
    static Sample sample(long pid, MemoryMap map, Tools tools, boolean withPython) {
        ThreadState state = ThreadState.of(pid);
        var reader = new StackReader(pid, map, tools);
        if (state.canBeTraced()) {
            reader.readFrames(state.equals(ThreadState.ON_A_LOCK));
            // A tool that is killed as it attaches leaves its STOP behind.
            if (tools.isOutOfTime() && reader.hasAttached && state.activity() != Place.Activity.STOPPED) {
                ProcessSignals.resume(pid);
            }
        } else if (state.activity() != Place.Activity.EXITED) {
            reader.lack = "no tool can attach to it now";
        }
        boolean python = withPython && new CallStack(reader.frames, List.of()).isPython();
        var stack = new CallStack(reader.frames, python ? reader.readPython() : List.of());
        return new Sample(pid, map, state, stack, reader.lack);
    }

    private void readFrames(boolean ofAnyThread) {
        Tools.find("eu-stack", process).ifPresent(tool -> readWithElfutils(tool, ofAnyThread));
        if (frames.isEmpty()) {
            Tools.find("gdb", process).ifPresent(this::readWithGdb);
        }
        lack = frames.isEmpty() ? lack : "";
    }

    /** Addresses alone, since reading symbols for each rank would take twenty times as long. */
    private void readWithElfutils(String tool, boolean ofAnyThread) {
        var command = new ArrayList<>(List.of(tool, "-q", "-n", MAX_FRAMES, "-p", pid));
        if (!ofAnyThread) {
            command.add("-1");
        }
        Map<String, List<Matcher>> threads = byThread(attach(command, "eu-stack"), ADDRESS);
        frames = framesOf(threads.getOrDefault(pid, List.of()));
        for (Map.Entry<String, List<Matcher>> other : threads.entrySet()) {
            List<StackFrame> its = framesOf(other.getValue());
            if (!isInAnMpiCall(frames) && isInAnMpiCall(its)) {
                thread = other.getKey();
                frames = its;
            }
        }
    }

    /** The MPI library's own threads have nothing but the C library around their frames in it. */
    private static boolean isInAnMpiCall(List<StackFrame> frames) {
        return frames.stream()
                .dropWhile(frame -> !frame.isInMpi())
                .anyMatch(frame -> frame.isInPython() || !(frame.isInMpi() || frame.isInRuntime()));
    }

    /** A return address may belong to the line after the call. */
    private List<StackFrame> framesOf(List<Matcher> lines) {
        var found = new ArrayList<StackFrame>();
        for (Matcher line : lines) {
            found.add(map.frameAt(Long.parseUnsignedLong(line.group(1), 16) - (found.isEmpty() ? 0 : 1)));
        }
        return found;
    }

    private void readWithGdb(String tool) {
        // The launcher's JVM blocks SIGCHLD, without which gdb misses that its target has stopped. Other embedders
        // block nothing, and have no such helper.
        String lib = System.getProperty("wireup.lib");
        var command = new ArrayList<String>(lib == null ? List.of() : List.of(lib + "/wireup-exec", "--"));
        command.addAll(List.of(tool, "-batch", "-nx", "-iex", "set auto-load off", "-p", pid));
        command.addAll(List.of("-ex", "set print frame-info location-and-address"));
        command.addAll(List.of("-ex", "set print frame-arguments none", "-ex", "bt " + MAX_FRAMES));
        frames = attach(command, "gdb").stream()
                .map(GDB_FRAME::matcher)
                .filter(Matcher::matches)
                .map(line -> {
                    StackFrame bare = map.frameAt(Long.parseUnsignedLong(line.group(1), 16));
                    String source = Objects.requireNonNullElse(line.group(3), "");
                    return new StackFrame(line.group(2).replace("??", ""), source, bare.library(), bare.offset());
                })
                .toList();
    }

    private List<String> attach(List<String> command, String name) {
        hasAttached |= !tools.isOutOfTime();
        List<String> lines = tools.run(command);
        lack = complaintIn(lines, name);
        return lines;
    }

    private List<StackFrame> readPython() {
        Optional<String> tool = Tools.find("py-spy", process);
        if (tool.isEmpty()) {
            lack = "install py-spy there to see Python's functions";
            return List.of();
        }
        List<String> lines = tools.run(List.of(tool.get(), "dump", "--nonblocking", "--full-filenames", "-p", pid));
        Map<String, List<Matcher>> threads = byThread(lines, PYTHON_FRAME);
        // It lists the main thread last, and knows the kernel's thread ids only for newer Pythons.
        List<Matcher> last = threads.values().stream().reduce(List.of(), (earlier, later) -> later);
        lack = threads.isEmpty() ? complaintIn(lines, "py-spy") : "";
        return threads.getOrDefault(thread, last).stream()
                .map(line -> new StackFrame(line.group(1), line.group(2), "", 0))
                .toList();
    }

    private String complaintIn(List<String> lines, String tool) {
        if (tools.isOutOfTime()) {
            return tool + " has taken too long";
        }
        String words = lines.stream()
                .filter(line -> !THREAD.matcher(line).matches() && !line.startsWith("PID "))
                .findFirst()
                .orElse("nothing");
        return tool + " says " + ByteStrings.readable(words.replace(pid, "PID"));
    }

    private static Map<String, List<Matcher>> byThread(List<String> lines, Pattern frame) {
        var threads = new LinkedHashMap<String, List<Matcher>>();
        String current = "";
        for (String line : lines) {
            Matcher heading = THREAD.matcher(line);
            Matcher call = frame.matcher(line);
            if (call.matches()) {
                threads.computeIfAbsent(current, unused -> new ArrayList<>()).add(call);
            } else if (line.startsWith("TID") || line.startsWith("Thread")) {
                current = heading.matches() ? heading.group(1) : line;
            }
        }
        return threads;
    }
}
