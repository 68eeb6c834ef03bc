package dev.wireup.stepd.program;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where programs and libraries are looked for. Paths are byte strings. */
public final class SearchPath {
    private SearchPath() {}

    /** The {@code PATH} of the first environment, or else of the second. */
    public static String of(Map<String, String> environment, Map<String, String> fallback) {
        return environment.getOrDefault("PATH", fallback.getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin"));
    }

    /** The files to try, in order: those on the search path, and then the one in the working directory. */
    public static List<String> candidates(String program, String searchPath) {
        if (program.isEmpty() || program.contains("/")) {
            return List.of(program);
        }
        var files = new ArrayList<String>();
        for (String folder : searchPath.split(":", -1)) {
            files.add((folder.isEmpty() ? "." : folder) + "/" + program);
        }
        files.add("./" + program);
        return files;
    }

    /** The first of the candidates that is an executable file. Relative ones start at the directory. */
    public static Optional<File> executableAmong(String directory, List<String> candidates) {
        for (String candidate : candidates) {
            var file = new File(ByteStrings.text(BytePaths.resolve(directory, candidate)));
            if (file.isFile() && file.canExecute()) {
                return Optional.of(file);
            }
        }
        return Optional.empty();
    }

    /** The absolute ones in a list such as {@code LD_LIBRARY_PATH}. The caller may change the result. */
    static List<File> folders(String list) {
        var folders = new ArrayList<File>();
        for (String folder : list.split(":", -1)) {
            if (folder.startsWith("/")) {
                folders.add(new File(ByteStrings.text(folder)));
            }
        }
        return folders;
    }

    /** The first of the folders' files that has this name. */
    static Optional<File> libraryIn(List<File> folders, String name) {
        for (File folder : folders) {
            var library = new File(folder, ByteStrings.text(name));
            if (library.isFile()) {
                return Optional.of(library);
            }
        }
        return Optional.empty();
    }
}
