package dev.wireup.node.output;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.JobContext;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.Terminals;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.input.OwnEntries;
import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.io.Closeables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The streams and files that a job's output goes to. The main thread makes them, and the pumps look them up.
 *
 * <p>Those of step 0 stay open, and two that are the same file are one sink, so that their lines cannot cut into each
 * other. A job may spawn more steps than it can hold or remember files, so a spawned step's are opened by name for each
 * write.
 */
final class Destinations {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;
    private static final int MOST_RECENT_FILES = 1024;

    private final JobSpec job;
    private final JobSpec.Streams streams;
    private final JobContext context;
    private final int directory;
    private final long startSeconds = System.currentTimeMillis() / 1000;
    private final Map<Integer, Sink> heldById = new ConcurrentHashMap<>();
    private final Map<String, Sink> heldByPath = new ConcurrentHashMap<>();

    /** An inode tells files apart only while they are open. */
    private final Map<Object, Sink> heldByInode = new HashMap<>();

    private final List<Sink> heldFiles = new ArrayList<>();

    /** The real paths of spawned steps' files that a later step may write to as well, and must not empty again. */
    private final Set<Path> emptied = new HashSet<>();

    /** By path, the least recently used first. They are kept for what they know of an unfinished line. */
    private final Map<String, Sink> recent = new LinkedHashMap<>(16, 0.75f, true);

    final Sink stdout;
    final Sink stderr;
    private volatile boolean abandoned;
    private boolean begun;

    /** Where one stream of one rank goes. The real path is empty unless the sink is {@link StreamRoute#BY_NAME}. */
    record Target(int sink, int pump, long terminal, Path realPath) {
        static Target of(Sink held) {
            return new Target(held.id, held.pump, held.terminal, Path.of(""));
        }

        boolean isSameFileAs(Target other) {
            return sink == other.sink && realPath.equals(other.realPath);
        }
    }

    Destinations(JobSpec job, JobContext context) throws IOException {
        this.job = job;
        this.context = context;
        streams = job.streams();
        directory = context.caller().setup().directory();
        stdout = hold(Descriptors.copy(context.caller().streams().stdout()), "stdout", 0);
        try {
            stderr = hold(Descriptors.copy(context.caller().streams().stderr()), "stderr", 1);
        } catch (IOException e) {
            stdout.close();
            throw e;
        }
    }

    /** Where the stdout of rank 0 goes, once its files are there. */
    Sink firstStdout() {
        return heldByPath.getOrDefault(pathOf(0, 0, 0, STDOUT), stdout);
    }

    /** The files of step 0. */
    List<Sink> heldFiles() {
        return heldFiles;
    }

    /** Empties the files of step 0. Any that a restart adds, as for a spare host, is emptied when it is created. */
    void begin() throws SystemError {
        begun = true;
        for (Sink file : heldFiles) {
            Descriptors.truncate(file.descriptor);
        }
    }

    /** The sinks that the ranks of step 0 write to. */
    Set<Sink> used() {
        var used = new HashSet<>(heldByPath.values());
        if (pathOf(0, 0, 0, STDOUT).isEmpty()) {
            used.add(stdout);
        }
        if (pathOf(0, 0, 0, STDERR).isEmpty() && !streams.merged()) {
            used.add(stderr);
        }
        return used;
    }

    /** Creates a rank's files, and returns where its stdout and its stderr go. */
    List<Target> prepare(int step, int rank, int node) throws IOException {
        if (streams.folder().isPresent()) {
            Descriptors.makeFolders(
                    directory,
                    streams.folder().get().folderOf(step, rank, job.launch().size()));
        }
        var targets = new ArrayList<Target>();
        for (int stream = STDOUT; stream <= STDERR; stream++) {
            Sink own = stream == STDOUT || streams.markup() == JobSpec.Markup.XML ? stdout : stderr;
            String path = pathOf(step, rank, node, stream);
            boolean mayRecur =
                    patternOf(stream).isPresent() && !patternOf(stream).get().namesStepsApart();
            Target target = path.isEmpty() ? Target.of(own) : create(step, path, stream - 1, mayRecur);
            boolean same = !targets.isEmpty() && target.isSameFileAs(targets.get(0));
            targets.add(same ? targets.get(0) : target);
            String copy = copyPathOf(step, rank, stream);
            if (!copy.isEmpty()) {
                create(step, copy, target.pump(), false);
            }
        }
        return targets;
    }

    Sink sinkOf(StreamRoute route) {
        return route.sink() == StreamRoute.BY_NAME
                ? byName(pathOf(route.step(), route.rank(), route.node(), route.stream()), route.pump())
                : requireNonNull(heldById.get(route.sink()));
    }

    /** Where {@code --output-filename} wants the same bytes again, if anywhere. */
    @Nullable
    Sink copyOf(StreamRoute route) {
        String path = copyPathOf(route.step(), route.rank(), route.stream());
        Sink copy = path.isEmpty() ? null : route.step() == 0 ? heldByPath.get(path) : byName(path, route.pump());
        return copy != null && copy.id != StreamRoute.BY_NAME && copy.id == route.sink() ? null : copy;
    }

    /** From any thread: what is written from now on is dropped. */
    synchronized void abandon() {
        abandoned = true;
        heldById.values().forEach(Sink::abandon);
        recent.values().forEach(Sink::abandon);
    }

    void closeQuietly() {
        heldById.values().forEach(sink -> Closeables.closeQuietly(sink::close));
    }

    /** Empty for a stream of our own. */
    private String pathOf(int step, int rank, int node, int stream) {
        Optional<FilePattern> pattern = patternOf(stream);
        if (pattern.isPresent()) {
            return pattern.get()
                    .expand(step, rank, job.cluster().hostOf(node + 1).name(), node, startSeconds);
        }
        return streams.folder().isEmpty() || streams.folder().get().copied() ? "" : inFolder(step, rank, stream);
    }

    private String copyPathOf(int step, int rank, int stream) {
        boolean copied = streams.folder().isPresent()
                && (streams.folder().get().copied() || patternOf(stream).isPresent());
        return copied ? inFolder(step, rank, stream) : "";
    }

    private String inFolder(int step, int rank, int stream) {
        return streams.folder().orElseThrow().fileOf(step, rank, job.launch().size(), stream == STDERR);
    }

    private Optional<FilePattern> patternOf(int stream) {
        return stream == STDERR ? streams.stderrFiles() : streams.stdoutFiles();
    }

    private Target create(int step, String path, int pump, boolean mayRecur) throws IOException {
        Sink known = heldByPath.get(path);
        if (known != null) {
            return Target.of(known);
        }
        String name = ByteStrings.readable(path);
        try {
            OwnEntries.requireHeld(context.caller().directoryPath(), path, context.heldDescriptors());
            int descriptor = Descriptors.create(directory, path);
            return step == 0 ? holdFile(descriptor, path, pump) : letGo(descriptor, path, pump, mayRecur);
        } catch (IOException e) {
            throw new IOException("cannot create " + name + ": " + e.getMessage(), e);
        }
    }

    private Target holdFile(int descriptor, String path, int pump) throws IOException {
        int id = heldById.size();
        Sink sink = hold(descriptor, ByteStrings.readable(path), pump);
        if (sink.id == id) {
            heldFiles.add(sink);
            if (begun && !emptied.contains(realPathOf(descriptor))) {
                Descriptors.truncate(descriptor);
            }
        }
        heldByPath.put(path, sink);
        return Target.of(sink);
    }

    private Target letGo(int descriptor, String path, int pump, boolean mayRecur) throws IOException {
        try {
            Sink same = heldByInode.get(inodeOf(descriptor));
            if (same != null) {
                return Target.of(same);
            }
            Path real = realPathOf(descriptor);
            if (!emptied.contains(real)) {
                Descriptors.truncate(descriptor);
            }
            boolean isLink = !ByteStrings.ofText(real.toString()).endsWith("/" + BytePaths.fileName(path));
            // Each attempt numbers its steps from 1 again.
            if (mayRecur || isLink || job.settings().recovery().maxRestarts() > 0) {
                emptied.add(real);
            }
            return new Target(StreamRoute.BY_NAME, pump, Terminals.sizeOf(descriptor), real);
        } finally {
            Descriptors.close(descriptor);
        }
    }

    /** Takes the descriptor. */
    private Sink hold(int descriptor, String name, int pump) throws IOException {
        Object inode = inodeOf(descriptor);
        Sink sink = heldByInode.get(inode);
        if (sink == null) {
            sink = Sink.held(heldById.size(), descriptor, name, pump);
            heldByInode.put(inode, sink);
            heldById.put(sink.id, sink);
        } else {
            Descriptors.close(descriptor);
        }
        return sink;
    }

    private synchronized Sink byName(String path, int pump) {
        Sink sink = recent.computeIfAbsent(pump + path, key -> Sink.byName(directory, path, pump));
        if (recent.size() > MOST_RECENT_FILES) {
            recent.remove(recent.keySet().iterator().next());
        }
        if (abandoned) {
            sink.abandon();
        }
        return sink;
    }

    private static Path realPathOf(int descriptor) throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor));
    }

    private static Object inodeOf(int descriptor) throws IOException {
        return Files.readAttributes(Path.of("/proc/self/fd/" + descriptor), BasicFileAttributes.class)
                .fileKey();
    }
}
