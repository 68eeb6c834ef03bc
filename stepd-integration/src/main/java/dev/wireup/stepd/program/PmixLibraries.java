package dev.wireup.stepd.program;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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

    /**
     * The files to try in turn. A bare name stands for the system's. The server's JVM does not have the job's
     * {@code LD_LIBRARY_PATH}, so what a file needs from there comes before it, with NULs between the paths.
     */
    public static List<String> of(ProgramFile program, Map<String, String> environment) {
        List<File> folders = SearchPath.folders(environment.getOrDefault("LD_LIBRARY_PATH", ""));
        var choices = new ArrayList<String>();
        for (String file : filesFor(program.orItsPython(), environment)) {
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
        ElfFile elf = ElfFile.read(library);
        List<File> own = elf.runFolders();
        for (String name : elf.needed()) {
            if (seen.add(name)
                    && !GLIBC.matcher(name).lookingAt()
                    && SearchPath.libraryIn(own, name).isEmpty()) {
                SearchPath.libraryIn(folders, name).ifPresent(file -> {
                    addNeeded(file, folders, seen, inOrder);
                    inOrder.add(ByteStrings.ofText(file.getPath()));
                });
            }
        }
    }

    private static List<String> filesFor(ProgramFile program, Map<String, String> environment) {
        String chosen = environment.getOrDefault("WIREUP_PMIX_LIBRARY", "");
        if (!chosen.isEmpty()) {
            return List.of(chosen);
        }
        List<File> folders = program.libraryFolders(environment);
        if (program.linkage() == Linkage.PYTHON) {
            folders.add(program.siblingLibFolder());
        }
        var files = new LinkedHashSet<String>();
        addFound(files, folders);
        // What a script runs is unknown, and likeliest to come from the active environment.
        if (program.linkage() != Linkage.UNKNOWN) {
            files.add(NAME);
        }
        String conda = environment.getOrDefault("CONDA_PREFIX", "");
        addFound(files, SearchPath.folders(conda.isEmpty() ? "" : conda + "/lib"));
        files.add(NAME);
        return List.copyOf(files);
    }

    private static void addFound(Set<String> files, List<File> folders) {
        var all = new ArrayList<File>();
        for (File folder : folders) {
            all.add(folder);
            OPEN_MPI.forEach(
                    name -> all.addAll(ElfFile.read(new File(folder, name)).runFolders()));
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
}
