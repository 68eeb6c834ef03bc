package dev.wireup.stepd.program;

import dev.wireup.protocol.ByteStrings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the MPI program among a rank's processes, by the libraries that they have loaded. */
public final class MpiProcesses {
    /** Any library of MPI's own but those of its other languages' bindings, such as libmpifort and libmpi_cxx. */
    private static final Pattern MPI_LIBRARY =
            Pattern.compile("/libmpi(?!fort|f\\d|cxx|ch(fort|cxx)|_(cxx|mpifh|usempi|ilp64))[^/\n]*\\.so");

    private MpiProcesses() {}

    /** The process itself or, behind a wrapper, the descendant that has loaded MPI, or else the last that runs. */
    public static long programOf(long pid) {
        List<Long> processes = ProcFiles.withDescendants(pid);
        if (processes.size() <= 1) {
            return pid;
        }
        return processes.stream()
                .filter(MpiProcesses::hasMpiLoaded)
                .findFirst()
                .or(() -> processes.stream().filter(ProcFiles::isRunning).reduce((earlier, later) -> later))
                .orElse(pid);
    }

    static boolean hasMpiLoaded(long pid) {
        return MPI_LIBRARY.matcher(ProcFiles.read(pid, "maps")).find();
    }

    /** The MPI library that the process has loaded, or else its own executable; as the process names it. */
    static String mpiFileOf(long pid) throws IOException {
        Optional<String> mapped = ProcFiles.read(pid, "maps")
                .lines()
                .filter(line -> MPI_LIBRARY.matcher(line).find())
                .findFirst();
        return mapped.isPresent()
                ? ByteStrings.text(mapped.get().substring(mapped.get().indexOf('/')))
                : Files.readSymbolicLink(Path.of("/proc/" + pid + "/exe")).toString();
    }
}
