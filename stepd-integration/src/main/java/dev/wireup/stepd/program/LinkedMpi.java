package dev.wireup.stepd.program;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The MPI library that the loader would find for a program.
 *
 * @param folder where its file is, as a byte string; or empty
 */
public record LinkedMpi(Kind kind, String folder) {
    public static final LinkedMpi UNKNOWN = new LinkedMpi(Kind.UNKNOWN, "");

    private static final String OPEN_MPI = "libmpi.so.40";
    private static final String MPICH = "libmpi.so.12";
    private static final String SYSTEM_FOLDERS =
            "/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib";

    /** The libraries whose launchers have defaults of their own. */
    public enum Kind {
        OPEN_MPI_4,
        /** And later ones. */
        OPEN_MPI_5,
        INTEL,
        /** And those of its kin that use Hydra. */
        MPICH,
        UNKNOWN
    }

    public boolean isOpenMpi() {
        return kind == Kind.OPEN_MPI_4 || kind == Kind.OPEN_MPI_5;
    }

    /** For Python, it is the library of the interpreter's own environment. */
    public static LinkedMpi of(ProgramFile program, Map<String, String> environment) {
        Linkage linkage = program.linkage();
        if (linkage == Linkage.PYTHON) {
            List<File> own = List.of(program.orItsPython().siblingLibFolder());
            return openMpiIn(own).or(() -> mpichIn(own)).orElse(UNKNOWN);
        } else if (linkage != Linkage.OPEN_MPI && linkage != Linkage.MPICH) {
            return UNKNOWN;
        }
        List<File> folders = program.libraryFolders(environment);
        folders.addAll(SearchPath.folders(SYSTEM_FOLDERS));
        return linkage == Linkage.OPEN_MPI
                ? openMpiIn(folders).orElse(new LinkedMpi(Kind.OPEN_MPI_5, ""))
                : mpichIn(folders).orElse(new LinkedMpi(Kind.MPICH, ""));
    }

    /** Version 4.1 is {@code libmpi.so.40.30}, and 5.0 is {@code libmpi.so.40.40}. */
    private static Optional<LinkedMpi> openMpiIn(List<File> folders) {
        return find(folders, OPEN_MPI)
                .map(library -> new LinkedMpi(
                        library.getName().matches(".*\\.40\\.[123]?\\d\\.\\d+") ? Kind.OPEN_MPI_4 : Kind.OPEN_MPI_5,
                        ByteStrings.ofText(String.valueOf(library.getParent()))));
    }

    /** Only Intel has an ILP64 library, which older versions keep a folder further up. */
    private static Optional<LinkedMpi> mpichIn(List<File> folders) {
        return find(folders, MPICH).map(library -> {
            String folder = String.valueOf(library.getParent());
            boolean intel =
                    new File(folder, "libmpi_ilp64.so").exists() || new File(folder, "../libmpi_ilp64.so").exists();
            return new LinkedMpi(intel ? Kind.INTEL : Kind.MPICH, ByteStrings.ofText(folder));
        });
    }

    /** With links followed, since only the real file has the whole version in its name. */
    private static Optional<File> find(List<File> folders, String name) {
        Optional<File> library = SearchPath.libraryIn(folders, name);
        try {
            return library.isEmpty() ? library : Optional.of(library.get().getCanonicalFile());
        } catch (IOException unresolved) {
            return library;
        }
    }
}
