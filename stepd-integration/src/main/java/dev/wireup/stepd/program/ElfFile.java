package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * The dynamic section of a 64-bit little-endian executable. It is read here because every launch needs it, and an ELF
 * library's start-up would show.
 *
 * @param runPath the folders that it names for its libraries
 * @param names the dynamic string table
 */
record ElfFile(File path, List<String> needed, String runPath, String names) {
    private static final int MAGIC = 0x464C457F;
    private static final int SECTION_BYTES = 64;
    private static final int DYNAMIC_SECTION = 6;
    private static final int NEEDED_TAG = 1;
    private static final int RPATH_TAG = 15;
    private static final int RUNPATH_TAG = 29;
    private static final int MAX_TABLE_BYTES = 16 << 20;

    /** It needs no library, and has no run path. */
    static ElfFile none(File path) {
        return new ElfFile(path, List.of(), "", "");
    }

    /** Any other kind of file, and one that cannot be read, gives {@link #none}. */
    static ElfFile read(File path) {
        // Opening a named pipe would wait for its writer.
        if (!path.isFile()) {
            return none(path);
        }
        try (var file = new RandomAccessFile(path, "r")) {
            ByteBuffer header = read(file, 0, SECTION_BYTES);
            if (header.getInt(0) != MAGIC || header.getShort(4) != 0x0102) {
                return none(path);
            }
            ByteBuffer sections = read(file, header.getLong(40), (long) SECTION_BYTES * header.getChar(60));
            for (int at = 0; at < sections.limit(); at += SECTION_BYTES) {
                if (sections.getInt(at + 4) == DYNAMIC_SECTION) {
                    ByteBuffer strings = section(file, sections, SECTION_BYTES * sections.getInt(at + 40));
                    return of(path, section(file, sections, at), strings);
                }
            }
            return none(path);
        } catch (IOException | IndexOutOfBoundsException e) {
            return none(path);
        }
    }

    /** Those of the run path, in which {@code $ORIGIN} is the file's own. */
    List<File> runFolders() {
        if (runPath.isEmpty()) {
            return List.of();
        }
        try {
            String origin =
                    ByteStrings.ofText(requireNonNull(path.getCanonicalFile().getParent()));
            return SearchPath.folders(runPath.replace("${ORIGIN}", origin).replace("$ORIGIN", origin));
        } catch (IOException gone) {
            return List.of();
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // It wraps a whole array.
    private static ElfFile of(File path, ByteBuffer entries, ByteBuffer strings) {
        String names = new String(strings.array(), ISO_8859_1);
        var needed = new ArrayList<String>();
        String runPath = "";
        for (int at = 0; at < entries.limit(); at += 2 * Long.BYTES) {
            long tag = entries.getLong(at);
            int start = (int) entries.getLong(at + Long.BYTES);
            if (tag == NEEDED_TAG) {
                needed.add(names.substring(start, names.indexOf('\0', start)));
            } else if (tag == RPATH_TAG || tag == RUNPATH_TAG) {
                runPath = names.substring(start, names.indexOf('\0', start));
            }
        }
        return new ElfFile(path, needed, runPath, names);
    }

    private static ByteBuffer section(RandomAccessFile file, ByteBuffer sections, int at) throws IOException {
        return read(file, sections.getLong(at + 24), sections.getLong(at + 32));
    }

    private static ByteBuffer read(RandomAccessFile file, long offset, long count) throws IOException {
        if (count < 0 || count > MAX_TABLE_BYTES) {
            throw new IOException("a table of " + count + " bytes");
        }
        byte[] bytes = new byte[(int) count];
        file.seek(offset);
        file.readFully(bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
