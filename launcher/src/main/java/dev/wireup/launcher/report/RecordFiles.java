package dev.wireup.launcher.report;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.input.UsageException;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** Where a job's report and timeline go. An empty name is none. */
public record RecordFiles(String report, String timeline) {
    public boolean any() {
        return !report.isEmpty() || !timeline.isEmpty();
    }

    /** Better refused before the job than lost after it. */
    public void check(String directory) throws UsageException {
        if (report.equals(timeline)) {
            throw new UsageException("the report and the timeline need a file each");
        }
        for (String name : List.of(report, timeline)) {
            Path file = pathOf(directory, name);
            if (!name.isEmpty()
                    && (Files.isDirectory(file)
                            || (!isDevice(file) && !Files.isWritable(requireNonNull(file.getParent()))))) {
                throw new UsageException("cannot write " + UsageException.quoted(name)
                        + ": it is a folder, or its folder is missing or not writable");
            }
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
            if (!draft.equals(file) && Files.exists(file)) {
                Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(file));
            }
            if (!draft.equals(file)) {
                Files.move(draft, Files.exists(file) ? file.toRealPath() : file, StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException e) {
            if (!draft.equals(file)) {
                Files.deleteIfExists(draft);
            }
            throw new IOException("cannot write " + file.getFileName() + ": " + e.getMessage(), e);
        }
    }

    private static boolean isDevice(Path file) {
        return (file.startsWith("/dev") && !file.startsWith("/dev/shm"))
                || (Files.exists(file) && !Files.isRegularFile(file));
    }

    private static Path pathOf(String directory, String name) {
        return Path.of(ByteStrings.text(name.startsWith("/") ? name : directory + "/" + name));
    }
}
