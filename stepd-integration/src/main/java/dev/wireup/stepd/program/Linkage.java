package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What an executable links. */
public enum Linkage {
    OPEN_MPI("Open MPI or libpmix"),
    MPICH("MPICH or one of its kin"),
    /** It links only the C library, and can neither start nor load anything. */
    PLAIN("no MPI library"),
    /** A script, an interpreter, a wrapper, a static program, or one whose other libraries may link anything. */
    UNKNOWN("a library that its file does not show"),
    /** Python itself, or a script that names it. It may import any library. */
    PYTHON("whatever library Python imports");

    private static final int MAX_FIRST_LINE_BYTES = 256;

    private static final List<String> OPEN_MPI_LIBRARIES =
            List.of("libmpi.so.40", "libmpi.so.80", "libmpi_mpifh", "libmpi_usempi", "liboshmem", "libpmix");
    private static final List<String> MPICH_LIBRARIES = List.of("libmpich", "libmpi.so.12", "libmpifort");
    private static final List<String> SYSTEM_LIBRARIES = List.of(
            "libc.so",
            "libm.so",
            "libpthread.so",
            "librt.so",
            "ld-linux",
            "libgcc_s",
            "libstdc++",
            "libpmi2.so",
            "libselinux");
    private static final List<String> WAYS_OUT = List.of(
            "execv",
            "execve",
            "execvp",
            "execvpe",
            "execl",
            "execle",
            "execlp",
            "fexecve",
            "posix_spawn",
            "posix_spawnp",
            "system",
            "popen",
            "dlopen",
            "dlmopen",
            "syscall");

    private static final List<String> WRAPPERS =
            List.of("env", "valgrind", "numactl", "taskset", "nice", "time", "timeout", "stdbuf", "strace", "nohup");
    private static final int MAX_WRAPPER_WORDS = 32;

    private final String description;

    Linkage(String description) {
        this.description = description;
    }

    /** Of the first of the files that exists, relative to the directory. Paths are byte strings. */
    public static Linkage of(String directory, List<String> candidates) {
        return find(directory, candidates).map(Linkage::of).orElse(UNKNOWN);
    }

    /** The same for a command, whose first word may be a known wrapper of the real program. */
    public static Linkage ofCommand(String directory, List<String> command, String searchPath) {
        Linkage linkage =
                fileOf(directory, command, searchPath).map(Linkage::of).orElse(UNKNOWN);
        // PMIx stays on offer for anything else, which a wrapper's own options may have been mistaken for.
        return linkage == PLAIN && isWrapper(command.get(0)) ? UNKNOWN : linkage;
    }

    static Linkage of(File file) {
        Linkage linked = ElfFile.read(file).map(Linkage::of).orElse(UNKNOWN);
        if (linked != UNKNOWN) {
            return linked;
        }
        String interpreter = interpreterLine(file);
        return (interpreter.isEmpty() ? file.getName().startsWith("python") : interpreter.contains("python"))
                ? PYTHON
                : UNKNOWN;
    }

    /** The program that a command runs. */
    static Optional<File> fileOf(String directory, List<String> command, String searchPath) {
        int words = isWrapper(command.get(0)) ? Math.min(command.size(), MAX_WRAPPER_WORDS) : 1;
        for (String word : command.subList(1, words)) {
            Optional<File> file = find(directory, SearchPath.candidates(word, searchPath));
            if (file.isPresent() && !WRAPPERS.contains(word)) {
                return file;
            }
        }
        return find(directory, SearchPath.candidates(command.get(0), searchPath));
    }

    private static boolean isWrapper(String word) {
        return WRAPPERS.contains(word.substring(word.lastIndexOf('/') + 1));
    }

    public static boolean exists(String directory, List<String> candidates) {
        return find(directory, candidates).isPresent();
    }

    private static Optional<File> find(String directory, List<String> candidates) {
        for (String candidate : candidates) {
            var file = new File(ByteStrings.text(candidate.startsWith("/") ? candidate : directory + "/" + candidate));
            if (file.isFile() && file.canExecute()) {
                return Optional.of(file);
            }
        }
        return Optional.empty();
    }

    /** Of two programs in one step, the one that asks more of PMIx. */
    public Linkage with(Linkage other) {
        return this == OPEN_MPI || !other.mayUsePmix() ? this : other;
    }

    public boolean mayUsePmix() {
        return this != MPICH && this != PLAIN;
    }

    public String describe() {
        return description;
    }

    private static Linkage of(ElfFile elf) {
        if (count(elf.needed(), OPEN_MPI_LIBRARIES) > 0) {
            return OPEN_MPI;
        } else if (count(elf.needed(), MPICH_LIBRARIES) > 0) {
            return MPICH;
        }
        for (String function : WAYS_OUT) {
            // A linker may keep a name as the end of a longer one.
            if (elf.names().contains(function + "\0")) {
                return UNKNOWN;
            }
        }
        return !elf.needed().isEmpty()
                        && count(elf.needed(), SYSTEM_LIBRARIES) == elf.needed().size()
                ? PLAIN
                : UNKNOWN;
    }

    /** What follows a script's {@code #!}, or empty. */
    static String interpreterLine(File program) {
        try (var file = new FileInputStream(program)) {
            String start = new String(file.readNBytes(MAX_FIRST_LINE_BYTES), ISO_8859_1);
            return start.startsWith("#!") ? start.split("\n", 2)[0].substring(2) : "";
        } catch (IOException e) {
            return "";
        }
    }

    private static int count(List<String> libraries, List<String> prefixes) {
        int count = 0;
        for (String library : libraries) {
            for (String prefix : prefixes) {
                count += library.startsWith(prefix) ? 1 : 0;
            }
        }
        return count;
    }
}
