package dev.wireup.node.ranks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.context.Scratch;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.link.Entropy;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The machine as hwloc's {@code lstopo} describes it, for MPICH's ranks to read in place of each probing the hardware.
 * It is made when a rank first asks, and a pool's later jobs find it there. Any thread may call it.
 */
final class TopologyFile implements StepFacts.TopologySource {
    private static final String PROGRAM = "lstopo-no-graphics";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A pool may outlast a change of the machine's CPUs or devices. */
    private static final Duration FRESH = Duration.ofMinutes(1);

    private static final int MAX_BYTES = 64 << 20;

    private final Map<String, String> environment;
    private final Scratch scratch;
    private @Nullable CompletableFuture<Optional<String>> path;
    private @Nullable Process probe;
    private boolean closed;

    /** The variables are the job's. */
    TopologyFile(Map<String, String> environment, Scratch scratch) {
        this.environment = environment;
        this.scratch = scratch;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It never completes with an error.
    public synchronized void ask(Consumer<Optional<String>> answer) {
        if (path == null) {
            var made = new CompletableFuture<Optional<String>>();
            path = made;
            Workers.start(() -> made.complete(find()));
        }
        path.thenAccept(answer);
    }

    /** When the job's last rank has gone. */
    synchronized void close() {
        closed = true;
        if (probe != null) {
            probe.destroyForcibly();
        }
    }

    private Optional<String> find() {
        try {
            Path file = Path.of(ByteStrings.text(scratch.keepFolder()), "topology.xml");
            boolean fresh = System.currentTimeMillis() - file.toFile().lastModified() < FRESH.toMillis();
            return fresh || make(file) ? Optional.of(ByteStrings.ofText(file.toString())) : Optional.empty();
        } catch (IOException | InterruptedException e) {
            LoggerFactory.getLogger(TopologyFile.class).warn("The ranks get no topology: {}", e.getMessage());
            return Optional.empty();
        }
    }

    private boolean make(Path file) throws IOException, InterruptedException {
        Optional<String> program = program();
        if (program.isEmpty()) {
            return false;
        }
        Path draft = file.resolveSibling("topology-" + Entropy.hex(4));
        try {
            Process started = start(program.get(), draft);
            if (!started.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                started.destroyForcibly();
                throw new IOException(program.get() + " did not end");
            }
            // The job's reaper may have taken its exit status. Version 2 is what every MPICH reads.
            String xml = Files.size(draft) > MAX_BYTES ? "" : Files.readString(draft, ISO_8859_1);
            if (!xml.contains("<topology version=\"2.") || !xml.strip().endsWith("</topology>")) {
                throw new IOException(program.get() + " wrote no whole topology of version 2");
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            return true;
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private Optional<String> program() {
        for (String candidate : SearchPath.candidates(PROGRAM, SearchPath.of(environment, Map.of()))) {
            var file = new File(ByteStrings.text(candidate));
            if (file.isAbsolute() && file.isFile() && file.canExecute()) {
                return Optional.of(file.getPath());
            }
        }
        return Optional.empty();
    }

    private synchronized Process start(String program, Path output) throws IOException {
        if (closed) {
            throw new IOException("the job has ended");
        }
        var command = new ProcessBuilder(program, "--whole-io", "--of", "xml")
                .redirectInput(new File("/dev/null"))
                .redirectOutput(output.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        // A pool's own variables must not steer hwloc.
        command.environment().clear();
        command.environment().put("LD_LIBRARY_PATH", ByteStrings.text(environment.getOrDefault("LD_LIBRARY_PATH", "")));
        // Probing for displays can stall.
        command.environment().put("HWLOC_COMPONENTS", "-gl");
        probe = command.start();
        return probe;
    }
}
