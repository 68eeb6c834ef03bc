package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.stepd.files.BytePaths;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The file of the program that a command runs. It is read once, here, so a slow file system holds up whoever makes one.
 * Paths are byte strings.
 */
public final class ProgramFile {
    private static final int MAX_FIRST_LINE_BYTES = 256;
    private static final List<String> WRAPPERS =
            List.of("env", "valgrind", "numactl", "taskset", "nice", "time", "timeout", "stdbuf", "strace", "nohup");
    private static final int MAX_WRAPPER_WORDS = 32;

    /** For a program that is not known, or not found. */
    public static final ProgramFile NONE = new ProgramFile("", "", ElfFile.none(new File("")), "", Linkage.UNKNOWN);

    private final String directory;
    private final String searchPath;
    private final ElfFile elf;
    /** What follows a script's {@code #!}, or empty. */
    private final String interpreter;

    private final Linkage linkage;

    private ProgramFile(String directory, String searchPath, ElfFile elf, String interpreter, Linkage linkage) {
        this.directory = directory;
        this.searchPath = searchPath;
        this.elf = elf;
        this.interpreter = interpreter;
        this.linkage = linkage;
    }

    /** The command's first word may be a known wrapper of the real program. */
    public static ProgramFile of(String directory, List<String> command, String searchPath) {
        File file = find(directory, command, searchPath).orElse(null);
        if (file == null) {
            return NONE;
        }
        ElfFile elf = ElfFile.read(file);
        String interpreter = elf.needed().isEmpty() ? interpreterOf(file) : "";
        boolean isPython = interpreter.isEmpty() ? file.getName().startsWith("python") : interpreter.contains("python");
        Linkage linkage = Linkage.of(elf);
        if (linkage == Linkage.UNKNOWN && isPython) {
            linkage = Linkage.PYTHON;
        } else if (linkage == Linkage.PLAIN && isWrapper(command.get(0))) {
            // One of the wrapper's options may have been mistaken for the program, so PMIx stays on offer.
            linkage = Linkage.UNKNOWN;
        }
        return new ProgramFile(directory, searchPath, elf, interpreter, linkage);
    }

    public Linkage linkage() {
        return linkage;
    }

    /** Where the loader looks for its libraries, before the system's folders. The caller may change the result. */
    List<File> libraryFolders(Map<String, String> environment) {
        List<File> folders = SearchPath.folders(environment.getOrDefault("LD_LIBRARY_PATH", ""));
        folders.addAll(elf.runFolders());
        return folders;
    }

    /** The interpreter of a Python script that names one, and otherwise this program itself. */
    ProgramFile orItsPython() {
        for (String word : interpreter.replace('\t', ' ').replace('\r', ' ').split(" ", -1)) {
            if (BytePaths.fileName(word).startsWith("python")) {
                ProgramFile python = of(directory, List.of(word), searchPath);
                return python == NONE ? this : python;
            }
        }
        return this;
    }

    /** For an interpreter, which may be only a link: the libraries of its own virtual environment. */
    File siblingLibFolder() {
        return new File(elf.path().getParent() + "/../lib");
    }

    private static Optional<File> find(String directory, List<String> command, String searchPath) {
        int words = isWrapper(command.get(0)) ? Math.min(command.size(), MAX_WRAPPER_WORDS) : 1;
        for (String word : command.subList(1, words)) {
            Optional<File> file = SearchPath.executableAmong(directory, SearchPath.candidates(word, searchPath));
            if (file.isPresent() && !WRAPPERS.contains(word)) {
                return file;
            }
        }
        return SearchPath.executableAmong(directory, SearchPath.candidates(command.get(0), searchPath));
    }

    private static boolean isWrapper(String word) {
        return WRAPPERS.contains(BytePaths.fileName(word));
    }

    private static String interpreterOf(File script) {
        try (var file = new FileInputStream(script)) {
            String start = new String(file.readNBytes(MAX_FIRST_LINE_BYTES), ISO_8859_1);
            return start.startsWith("#!") ? start.split("\n", 2)[0].substring(2) : "";
        } catch (IOException e) {
            return "";
        }
    }
}
