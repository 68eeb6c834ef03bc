package dev.wireup.stepd.program;

import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Finds the libpmix that a program brings. A server of another version may lack what its clients ask for, as version 4
 * lacks the groups of Open MPI 5. Paths are byte strings.
 */
public final class PmixLibraries {
    private static final String NAME = "libpmix.so.2";
    private static final List<String> OPEN_MPI = List.of("libmpi.so.40", "libmpi.so.80");
    /** The JVM has its own, and a process can have no second. */
    private static final Pattern GLIBC = Pattern.compile("ld-linux|lib(c|m|dl|rt|util|pthread)\\.so");

    private PmixLibraries() {}

    /** For a program that is not known. */
    public static List<String> of(Map<String, String> environment) {
        return of("/", List.of(""), "", environment);
    }

    /**
     * The files to try in turn. A bare name stands for the system's. The server's JVM does not have the job's
     * {@code LD_LIBRARY_PATH}, so what a file needs from there comes before it, with NULs between the paths.
     */
    public static List<String> of(
            String directory, List<String> command, String searchPath, Map<String, String> environment) {
        var folders = new ArrayList<File>();
        addAll(folders, environment.getOrDefault("LD_LIBRARY_PATH", ""), "");
        var choices = new ArrayList<String>();
        for (String file : filesFor(directory, command, searchPath, environment)) {
            var inOrder = new ArrayList<String>();
            if (!folders.isEmpty() && file.startsWith("/")) {
                addNeeded(new File(ByteStrings.text(file)), folders, new HashSet<>(), inOrder);
            }
            inOrder.add(file);
            choices.add(String.join("\0", inOrder));
        }
        return List.copyOf(choices);
    }

    /** Each comes after those that it needs itself. The loader finds those of a file's own run path. */
    private static void addNeeded(File library, List<File> folders, Set<String> seen, List<String> inOrder) {
        List<String> needed =
                library.isFile() ? ElfFile.read(library).map(ElfFile::needed).orElse(List.of()) : List.of();
        List<File> own = runPathOf(library);
        for (String name : needed) {
            if (seen.add(name)
                    && !GLIBC.matcher(name).lookingAt()
                    && find(name, own).isEmpty()) {
                find(name, folders).ifPresent(file -> {
                    addNeeded(file, folders, seen, inOrder);
                    inOrder.add(ByteStrings.ofText(file.getPath()));
                });
            }
        }
    }

    private static Optional<File> find(String name, List<File> folders) {
        return folders.stream()
                .map(folder -> new File(folder, ByteStrings.text(name)))
                .filter(File::isFile)
                .findFirst();
    }

    private static List<String> filesFor(
            String directory, List<String> command, String searchPath, Map<String, String> environment) {
        String chosen = environment.getOrDefault("WIREUP_PMIX_LIBRARY", "");
        if (!chosen.isEmpty()) {
            return List.of(chosen);
        }
        Optional<File> program = Linkage.fileOf(directory, command, searchPath)
                .map(file -> pythonOf(file, directory, searchPath).orElse(file));
        var folders = new ArrayList<File>();
        addAll(folders, environment.getOrDefault("LD_LIBRARY_PATH", ""), "");
        program.ifPresent(file -> folders.addAll(runPathOf(file)));
        Linkage linkage = program.map(Linkage::of).orElse(Linkage.UNKNOWN);
        if (linkage == Linkage.PYTHON) {
            // A virtual environment's own folder, to which its interpreter is only a link.
            folders.add(new File(program.orElseThrow().getParent() + "/../lib"));
        }
        var files = new LinkedHashSet<String>();
        addFound(files, folders);
        // What a script runs is unknown, and likeliest to come from the active environment.
        if (linkage != Linkage.UNKNOWN) {
            files.add(NAME);
        }
        folders.clear();
        addAll(folders, environment.getOrDefault("CONDA_PREFIX", ""), "/lib");
        addFound(files, folders);
        files.add(NAME);
        return List.copyOf(files);
    }

    private static void addFound(Set<String> files, List<File> folders) {
        var all = new ArrayList<File>();
        for (File folder : folders) {
            all.add(folder);
            OPEN_MPI.forEach(name -> all.addAll(runPathOf(new File(folder, name))));
        }
        for (File folder : all) {
            var file = new File(folder, NAME);
            try {
                // The caller's directory is known by a descriptor, which means nothing to the server.
                if (file.isFile()) {
                    files.add(ByteStrings.ofText(file.getCanonicalPath()));
                }
            } catch (IOException e) {
                LoggerFactory.getLogger(PmixLibraries.class).debug("Passing over {}: {}", file, e.getMessage());
            }
        }
    }

    static List<File> runPathOf(File file) {
        var folders = new ArrayList<File>();
        try {
            String path =
                    file.isFile() ? ElfFile.read(file).map(ElfFile::runPath).orElse("") : "";
            String origin = path.isEmpty()
                    ? ""
                    : ByteStrings.ofText(requireNonNull(file.getCanonicalFile().getParent()));
            addAll(folders, path.replace("${ORIGIN}", origin).replace("$ORIGIN", origin), "");
            return folders;
        } catch (IOException gone) {
            return folders;
        }
    }

    static void addAll(List<File> folders, String path, String suffix) {
        for (String folder : path.split(":", -1)) {
            if (folder.startsWith("/")) {
                folders.add(new File(ByteStrings.text(folder + suffix)));
            }
        }
    }

    /** The interpreter that a Python script names. */
    static Optional<File> pythonOf(File script, String directory, String searchPath) {
        for (String word : Linkage.interpreterLine(script).split("\\s", -1)) {
            if (word.substring(word.lastIndexOf('/') + 1).startsWith("python")) {
                return Linkage.fileOf(directory, List.of(word), searchPath);
            }
        }
        return Optional.empty();
    }
}
