package dev.wireup.cluster.start;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.spec.Version;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * What a host is sent of Wireup's folder. The script {@code wireup-copy} sends the same parts.
 *
 * @param key the copy's name in a cache. It changes with any file's size or time, which an archive keeps, so that a
 *     copy has the key of its original and no launch has to read the files.
 * @param machine the processor that they are for, as {@code uname} names it
 * @param kib the room that a copy needs
 */
record ProductFiles(String key, String machine, long kib, long scriptBytes) {
    static final String SCRIPT = "/lib/wireup-copy";

    private static final List<String> PARTS = List.of("bin/wireup", "compat", "lib");
    private static final int BLOCK_KIB = 4;

    /** Far more than Wireup has. Past these, it shares its folder with other software. */
    private static final int MAX_FILES = 2000;

    private static final long MAX_KIB = 1 << 20;

    static ProductFiles of(String product) throws IOException {
        Path folder = Path.of(ByteStrings.text(product));
        var lines = new TreeSet<String>();
        long kib = 0;
        for (String part : PARTS) {
            for (Path file : filesIn(folder.resolve(part))) {
                BasicFileAttributes facts = Files.readAttributes(file, BasicFileAttributes.class);
                lines.add(folder.relativize(file) + " " + facts.size() + " "
                        + facts.lastModifiedTime().to(TimeUnit.SECONDS));
                kib += facts.size() / 1024 + BLOCK_KIB;
            }
        }
        if (lines.size() > MAX_FILES || kib > MAX_KIB) {
            throw new IOException(
                    folder + " has more than " + MAX_FILES + " files or 1 GiB; give Wireup its own folder");
        }
        var sum = new CRC32();
        sum.update(lines.toString().getBytes(UTF_8));
        String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
        return new ProductFiles(
                Version.withBuild() + "-" + machine + "-" + Long.toHexString(sum.getValue()),
                machine,
                kib,
                Files.size(Path.of(folder + SCRIPT)));
    }

    private static List<Path> filesIn(Path part) throws IOException {
        // A site that wants no second mpiexec may have deleted compat.
        if (Files.notExists(part)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(part, FileVisitOption.FOLLOW_LINKS)) {
            return all.filter(Files::isRegularFile).limit(MAX_FILES + 1).toList();
        } catch (UncheckedIOException e) {
            throw new IOException("cannot read " + requireNonNull(e.getCause()).getMessage(), e);
        }
    }
}
