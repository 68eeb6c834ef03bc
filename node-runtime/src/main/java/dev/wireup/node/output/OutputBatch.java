package dev.wireup.node.output;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;

/** Output on its way from a daemon's pump to the launcher's. It is written in one go, so its lines stay whole. */
public record OutputBatch(int pump, List<Piece> pieces) {
    /** About what a piece costs beyond its bytes, so that credit bounds a flood of short lines too. */
    private static final int PIECE_BYTES = 200;

    /** Bytes of one stream of one rank. They are a part of their owner's array, since a flood is mostly copying. */
    public record Piece(StreamRoute route, byte[] bytes, int from, int to) {
        public void writeTo(PayloadWriter out) {
            route.writeTo(out).bytes(bytes, from, to);
        }

        public static Piece read(PayloadReader in) {
            StreamRoute route = StreamRoute.read(in);
            return in.bytesInPlace((bytes, from, to) -> new Piece(route, bytes, from, to));
        }
    }

    /** How much credit it takes. */
    public int weight() {
        int weight = 0;
        for (Piece piece : pieces) {
            weight += PIECE_BYTES + piece.to() - piece.from();
        }
        return weight;
    }
}
