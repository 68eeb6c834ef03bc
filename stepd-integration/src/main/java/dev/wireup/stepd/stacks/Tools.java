package dev.wireup.stepd.stacks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.SearchPath;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Finds and runs the programs that read stacks, until a deadline. Any thread may call it. */
final class Tools {
    private static final int MAX_OUTPUT_BYTES = 8 << 20;

    private final long deadline;

    Tools(Duration patience) {
        deadline = System.nanoTime() + patience.toNanos();
    }

    boolean isOutOfTime() {
        return System.nanoTime() - deadline >= 0;
    }

    /** On our PATH, on the rank's, or beside the rank's program, where pip and conda put py-spy. */
    static Optional<String> find(String tool, long pid) {
        String ranksPath = Stream.of(ProcFiles.read(pid, "environ").split("\0", -1))
                .filter(variable -> variable.startsWith("PATH="))
                .map(variable -> variable.substring("PATH=".length()))
                .findFirst()
                .orElse("");
        // A virtual environment's Python is a link out of it, so the name that it was started by counts too.
        String beside = Stream.of(ProcFiles.read(pid, "cmdline").split("\0", 2)[0], ProcFiles.linkOf(pid, "exe"))
                .map(program -> program.substring(0, Math.max(0, program.lastIndexOf('/'))))
                .collect(Collectors.joining(":"));
        String path = SearchPath.of(System.getenv(), Map.of()) + ":" + ByteStrings.text(ranksPath + ":" + beside);
        return SearchPath.candidates(tool, path).stream()
                .filter(file -> file.startsWith("/") && new File(file).isFile() && new File(file).canExecute())
                .findFirst();
    }

    /** Its stdout and stderr, as byte strings. Empty if it could not start, and cut short at the deadline. */
    List<String> run(List<String> command) {
        if (isOutOfTime()) {
            return List.of();
        }
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        // Elfutils and gdb would ask servers for debug information, while the rank stands still.
        builder.environment().remove("DEBUGINFOD_URLS");
        try {
            Process tool = builder.start();
            CompletableFuture.delayedExecutor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
                    .execute(tool.toHandle()::destroyForcibly);
            tool.getOutputStream().close();
            try (InputStream output = tool.getInputStream()) {
                return new String(output.readNBytes(MAX_OUTPUT_BYTES), ISO_8859_1)
                        .lines()
                        .toList();
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Tools.class).debug("{}", e.getMessage());
            return List.of();
        }
    }
}
