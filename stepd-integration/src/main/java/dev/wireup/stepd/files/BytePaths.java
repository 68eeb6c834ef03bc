package dev.wireup.stepd.files;

/** Paths that are byte strings, which Java's own classes for paths would decode. */
public final class BytePaths {
    private BytePaths() {}

    /** The path as seen from the directory. If one of them is empty, that is the other. */
    public static String resolve(String directory, String path) {
        if (path.startsWith("/") || directory.isEmpty()) {
            return path;
        }
        return path.isEmpty() ? directory : directory + "/" + path;
    }

    /** What follows the last slash. */
    public static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
