package dev.wireup.stepd.program;

import java.util.List;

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
    private static final List<String> STARTING_OR_LOADING_FUNCTIONS = List.of(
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

    private final String description;

    Linkage(String description) {
        this.description = description;
    }

    /** Whether a step that has both programs is to be served as this one needs. */
    public boolean outranks(Linkage earlier) {
        return this != earlier && (earlier == PLAIN || (earlier != OPEN_MPI && mayUsePmix()));
    }

    public boolean mayUsePmix() {
        return this != MPICH && this != PLAIN;
    }

    public String describe() {
        return description;
    }

    static Linkage of(ElfFile elf) {
        if (count(elf.needed(), OPEN_MPI_LIBRARIES) > 0) {
            return OPEN_MPI;
        } else if (count(elf.needed(), MPICH_LIBRARIES) > 0) {
            return MPICH;
        }
        for (String function : STARTING_OR_LOADING_FUNCTIONS) {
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
