package dev.wireup.stepd.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.SearchPath;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** Asks a debugger where a rank's main thread is. */
final class Stacks {
    private static final int PATIENCE_SECONDS = 15;
    private static final int MAX_OUTPUT_BYTES = 256 << 10;
    private static final int MAX_FRAMES = 40;
    private static final Pattern FRAME = Pattern.compile("#\\d+ +(?:0x\\p{XDigit}+ *)?(?:in )?(.*?)(?: \\(.*)?");

    private Stacks() {}

    /**
     * Function names, the innermost first; or one line that says why not. Behind a wrapper, those of the descendant
     * that has loaded MPI, or else of the last.
     */
    static String of(long rankPid) {
        List<Long> processes = ProcFiles.withDescendants(rankPid);
        if (processes.isEmpty()) {
            return "no stack: it has ended";
        }
        String pid = Long.toString(processes.stream()
                .filter(ProcFiles::hasMpiLoaded)
                .findFirst()
                .orElse(processes.get(processes.size() - 1)));
        String trouble = "neither eu-stack (from elfutils) nor gdb is installed";
        for (List<String> command : List.of(
                List.of("eu-stack", "-1", "-p", pid), List.of("gdb", "-batch", "-nx", "-ex", "bt", "-p", pid))) {
            if (!Linkage.exists(".", SearchPath.candidates(command.get(0), SearchPath.of(System.getenv(), Map.of())))) {
                continue;
            }
            try {
                List<String> lines = run(command).lines().toList();
                String frames = lines.stream()
                        .map(FRAME::matcher)
                        .filter(Matcher::matches)
                        .limit(MAX_FRAMES)
                        .map(frame -> frame.group(1).isEmpty() ? "??" : frame.group(1))
                        .collect(Collectors.joining("\n"));
                if (!frames.isEmpty()) {
                    return frames;
                }
                trouble = lines.isEmpty()
                        ? command.get(0) + " said nothing"
                        : lines.get(0).replace(pid, "PID");
            } catch (IOException e) {
                LoggerFactory.getLogger(Stacks.class).debug("{}", e.getMessage());
            }
        }
        return "no stack: " + trouble;
    }

    private static String run(List<String> command) throws IOException {
        // The launcher's JVM blocks SIGCHLD, without which gdb misses that its target has stopped. Other embedders
        // block nothing, and have no such helper.
        String lib = System.getProperty("wireup.lib");
        var clean = new ArrayList<String>(lib == null ? List.of() : List.of(lib + "/wireup-exec", "--"));
        clean.addAll(command);
        Process debugger = new ProcessBuilder(clean).redirectErrorStream(true).start();
        CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS).execute(debugger::destroyForcibly);
        debugger.getOutputStream().close();
        try (InputStream output = debugger.getInputStream()) {
            return new String(output.readNBytes(MAX_OUTPUT_BYTES), UTF_8);
        }
    }
}
