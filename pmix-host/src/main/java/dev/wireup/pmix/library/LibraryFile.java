package dev.wireup.pmix.library;

import static java.util.Objects.requireNonNull;

import com.kenai.jffi.Library;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a libpmix that has the layouts and functions which we use. */
final class LibraryFile {
    private static final int OLDEST_VERSION = 4;

    /** As in "OpenPMIx 4.2.2 (PMIx Standard: ...)". Version 3 starts with the number. */
    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.[\\d.]+");

    private static final String ADVICE = "; install libpmix2 (Debian) or pmix (Fedora), or set WIREUP_PMIX_LIBRARY";

    /** jffi closes a library that is collected. */
    private static final List<Library> DEPENDENCIES = new ArrayList<>();

    private LibraryFile() {}

    /** The first choice that will do. Each is a file, after any files that it needs, with NULs between them. */
    static Library open(List<String> choices) throws IOException {
        String trouble = "libpmix " + OLDEST_VERSION + " or newer was not found";
        for (String choice : choices) {
            List<String> files = List.of(choice.split("\0", -1));
            for (String dependency : files.subList(0, files.size() - 1)) {
                // The loader knows it by its soname from now on. If it fails, so does libpmix, and says why.
                Optional.ofNullable(Library.openLibrary(dependency, Library.LAZY | Library.LOCAL))
                        .ifPresent(DEPENDENCIES::add);
            }
            String file = files.get(files.size() - 1);
            // Its symbols stay private until it is chosen, or the next file's would resolve to them.
            Library library = Library.openLibrary(file, Library.LAZY | Library.LOCAL);
            if (library == null) {
                trouble = new File(file).isFile() ? "libpmix cannot be loaded: " + Library.getLastError() : trouble;
                continue;
            }
            long function = library.getSymbolAddress("PMIx_Get_version");
            Matcher version = VERSION.matcher(function == 0 ? "" : Structs.string(Native.callForAddress(function)));
            if (!version.find()) {
                trouble = file + " is not libpmix";
            } else if (Integer.parseInt(version.group(1)) < OLDEST_VERSION) {
                trouble = "libpmix is of version " + version.group() + ", and must be " + OLDEST_VERSION + " or newer";
            } else {
                return requireNonNull(Library.openLibrary(file, Library.LAZY | Library.GLOBAL));
            }
        }
        throw new IOException(trouble + ADVICE);
    }
}
