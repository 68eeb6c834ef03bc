package dev.wireup.supervisor.report;

import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.input.OwnEntries;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;

/** Where a job's report and timeline go. An empty name is none. */
public record RecordFiles(String report, String timeline) {
    public boolean any() {
        return !report.isEmpty() || !timeline.isEmpty();
    }

    /** Better refused before the job than lost after it. {@code held} are the user's descriptors in this JVM. */
    public void check(String directory, Set<Integer> held) throws UsageException {
        if (any() && report.equals(timeline)) {
            throw new UsageException("the report and the timeline need a file each");
        }
        for (String name : List.of(report, timeline)) {
            try {
                if (!name.isEmpty()) {
                    OwnEntries.requireHeld(directory, name, held);
                    requireWritable(pathOf(directory, name));
                }
            } catch (IOException e) {
                throw new UsageException("cannot write " + UsageException.quoted(name) + ": " + e.getMessage());
            }
        }
    }

    private static void requireWritable(Path file) throws IOException {
        if (Files.isDirectory(file) || (!isDevice(file) && !Files.isWritable(requireNonNull(file.getParent())))) {
            throw new IOException("it is a folder, or its folder is missing or not writable");
        }
    }

    public void write(String directory, JobRecord job) throws IOException {
        if (!report.isEmpty()) {
            write(pathOf(directory, report), ReportFile.of(job));
        }
        if (!timeline.isEmpty()) {
            write(pathOf(directory, timeline), Timeline.of(job, timeline));
        }
    }

    /** A reader sees the old file or the whole new one. */
    private static void write(Path file, String text) throws IOException {
        Path draft = isDevice(file) ? file : file.resolveSibling(".wireup-" + Entropy.hex(8));
        try {
            Files.writeString(draft, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            if (!draft.equals(file)) {
                if (Files.exists(file)) {
                    Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(file));
                }
                Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException e) {
            if (!draft.equals(file)) {
                Files.deleteIfExists(draft);
            }
            throw new IOException("cannot write " + file.getFileName() + ": " + e.getMessage(), e);
        }
    }

    /** A link that is left leads to a descriptor, or to no file yet. */
    private static boolean isDevice(Path file) {
        return Files.isSymbolicLink(file) || (Files.exists(file) && !Files.isRegularFile(file));
    }

    /** With links followed, since a draft can be renamed only within its file system. */
    private static Path pathOf(String directory, String name) throws IOException {
        if (directory.isEmpty() && !name.startsWith("/")) {
            throw new IOException(UserFiles.DELETED);
        }
        Path file = Path.of(ByteStrings.text(BytePaths.resolve(directory, name)));
        boolean isOwn = OwnEntries.behind(directory, name).isPresent();
        return isOwn || !Files.isRegularFile(file) ? file : file.toRealPath();
    }
}
