package dev.wireup.node.output;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.protocol.ByteStrings;
import java.io.IOException;

/** Makes the folders of output files. */
final class Folders {
    private static final int EEXIST = 17;
    private static final int OPEN_TO_ALL = 0777;

    private Folders() {}

    /** Like {@code mkdir -p}, from the descriptor {@code directory}. */
    static void make(int directory, String path) throws IOException {
        for (int end = 1; end <= path.length(); end++) {
            if (end == path.length() || path.charAt(end) == '/') {
                String folder = path.substring(0, end);
                int errno =
                        Libc.MKDIRAT.call(directory, Descriptors.cString(folder), OPEN_TO_ALL) < 0 ? Libc.errno() : 0;
                if (errno != 0 && errno != EEXIST) {
                    throw new IOException(
                            "cannot create " + ByteStrings.readable(folder) + ": " + Libc.describe(errno));
                }
            }
        }
    }
}
