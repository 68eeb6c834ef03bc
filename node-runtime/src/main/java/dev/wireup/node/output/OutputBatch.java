package dev.wireup.node.output;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Output on its way from a daemon's pump to the launcher's. It is written in one go, so its lines stay whole.
 *
 * @param credit how much the launcher is to give back once it has written this, for earlier batches too; or 0
 * @param room on a daemon, an array that it fits in as a payload, or none; on the launcher, that payload
 */
public record OutputBatch(int pump, int credit, List<Piece> pieces, byte[] room) {
    /** About what a piece costs beyond its bytes, so that credit bounds a flood of short lines too. */
    private static final int PIECE_BYTES = 200;

    /** Bytes of one stream of one rank. They are a part of their owner's memory, since a flood is mostly copying. */
    public record Piece(StreamRoute route, ByteBuffer bytes) {
        public Piece(StreamRoute route, byte[] bytes, int from, int to) {
            this(route, ByteBuffer.wrap(bytes, from, to - from));
        }

        public void writeTo(PayloadWriter out) {
            route.writeTo(out).bytes(bytes);
        }

        public static Piece read(PayloadReader in) {
            StreamRoute route = StreamRoute.read(in);
            return in.bytesInPlace((bytes, from, to) -> new Piece(route, bytes, from, to));
        }
    }

    /** How much credit they take, which is more than their bytes as a payload. */
    static int weightOf(List<Piece> pieces) {
        int weight = 0;
        for (Piece piece : pieces) {
            weight += PIECE_BYTES + piece.bytes().remaining();
        }
        return weight;
    }
}
