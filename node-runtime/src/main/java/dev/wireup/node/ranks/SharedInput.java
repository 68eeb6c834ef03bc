package dev.wireup.node.ranks;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.tree.HeapLimit;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The pieces of stdin that some reader has yet to take. Each reader takes all of them, at its own pace. */
public final class SharedInput {
    /** How long the others wait for a reader that takes nothing, before the user is told. */
    public static final int PATIENCE_MILLIS = 5000;

    /** What a piece costs beyond its bytes, so that the bound holds for short lines too. */
    private static final int PIECE_COST = 64;

    private static final int PIECE_BYTES = 64 << 10;
    private static final HeapLimit MAX_LEAD = HeapLimit.of(64 << 20, 8);

    /** What each reader has taken last. Older pieces are garbage. */
    private final Map<Integer, Piece> taken = new HashMap<>();

    private Piece newest = new Piece(new byte[0], 0);

    private static final class Piece {
        final byte[] bytes;
        final long costSoFar;

        @Nullable
        Piece next;

        Piece(byte[] bytes, long costSoFar) {
            this.bytes = bytes;
            this.costSoFar = costSoFar;
        }
    }

    public SharedInput(Collection<Integer> readers) {
        readers.forEach(reader -> taken.put(reader, newest));
    }

    /** The next piece of a stdin, which is empty at the end, or null if there is none just now. */
    public static byte @Nullable [] read(int stdin, ByteBuffer buffer) throws SystemError {
        try {
            if (Descriptors.read(stdin, buffer.clear().limit(PIECE_BYTES)) == Descriptors.NOTHING_YET) {
                return null;
            }
        } catch (SystemError e) {
            // nohup leaves a stdin that cannot be read at all, and the rank may never try.
            if (e.errno() != SystemError.EBADF) {
                throw e;
            }
        }
        byte[] piece = new byte[buffer.position()];
        buffer.get(0, piece);
        return piece;
    }

    /** An empty piece is the end. */
    public void add(byte[] bytes) {
        var piece = new Piece(bytes, newest.costSoFar + PIECE_COST + bytes.length);
        newest.next = piece;
        newest = piece;
    }

    /** Null if the reader has had all that there is so far, or has been dropped. */
    public byte @Nullable [] take(int reader) {
        Piece last = taken.get(reader);
        Piece next = last == null ? null : last.next;
        if (next == null) {
            return null;
        }
        taken.put(reader, next);
        return next.bytes;
    }

    /** Nothing more is kept for it. */
    public void drop(int reader) {
        taken.remove(reader);
    }

    /** False after the end, and while the slowest reader is too far behind. */
    public boolean hasRoom() {
        return !hasEnded() && laggard() < 0;
    }

    /** A reader that is so far behind that the others must wait, or -1. */
    public int laggard() {
        for (Map.Entry<Integer, Piece> last : taken.entrySet()) {
            if (!hasEnded() && MAX_LEAD.isPassedBy(newest.costSoFar - last.getValue().costSoFar)) {
                return last.getKey();
            }
        }
        return -1;
    }

    public static String warningAbout(String laggard) {
        return "stdin waits for " + laggard + " to read on, since another's lead has reached "
                + MAX_LEAD.describeBytes() + "; leave ranks that do not read out of --stdin";
    }

    private boolean hasEnded() {
        return newest.bytes.length == 0 && newest.costSoFar > 0;
    }
}
