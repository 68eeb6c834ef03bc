package dev.wireup.harness.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.stepd.program.ProgramFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;

/** Whatever an executable holds, ELF or a script, reading what it links does not stop the job. It is never run. */
public final class ProgramFuzzer {
    private ProgramFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        Path file = Files.createTempFile(
                "wireup-fuzz", "", PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        try {
            List<String> command = List.of(Files.write(file, input).toString());
            ProgramFile program = ProgramFile.of("/", command, "/usr/bin");
            LinkedMpi library = LinkedMpi.of(program, Map.of());
            assertThat(library.folder()).matches("(?s)|/.*");
            assertThat(PmixLibraries.of(program, Map.of())).contains("libpmix.so.2");
        } finally {
            Files.delete(file);
        }
    }
}
