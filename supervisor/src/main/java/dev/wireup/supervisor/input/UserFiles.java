package dev.wireup.supervisor.input;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.tree.HeapLimit;
import java.io.IOException;
import java.util.HashMap;

/** The files that the user names. Paths and contents are byte strings. */
public interface UserFiles {
    String DELETED = "the working directory has been deleted";
    /** Up to {@code limit} bytes and one more. */
    String read(String path, int limit) throws IOException;

    /** A text file's lines, whatever their ends, without a byte order mark. Each is made only when it is reached. */
    default Iterable<String> lines(String path, int limitMebibytes) throws UsageException {
        // The text is held while it is parsed, and three times over while it is read.
        HeapLimit limit = HeapLimit.of((long) limitMebibytes << 20, 8);
        String quoted = UsageException.quoted(path);
        String content;
        try {
            content = read(path, (int) limit.inForce());
        } catch (IOException e) {
            throw new UsageException("cannot read " + quoted + ": " + e.getMessage());
        }
        if (limit.isPassedBy(content.length())) {
            throw new UsageException(quoted + " is larger than " + limit.describeBytes());
        }
        if (content.indexOf('\0') >= 0) {
            throw new UsageException(quoted + " holds NUL bytes; save it as UTF-8 text");
        }
        String byteOrderMark = ByteStrings.ofText("\uFEFF");
        String text = content.substring(content.startsWith(byteOrderMark) ? byteOrderMark.length() : 0);
        return () -> text.lines().iterator();
    }

    /** The same files, for a reader that may ask twice for what is a pipe. */
    default UserFiles readOnce() {
        var contents = new HashMap<String, String>();
        return (path, limit) -> {
            String known = contents.get(path);
            known = known == null ? read(path, limit) : known;
            contents.put(path, known);
            return known;
        };
    }
}
