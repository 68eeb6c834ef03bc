package dev.wireup.launcher.output;

import java.util.List;

/** Output on its way from a daemon's pump to the launcher's. It is written in one go, so its lines stay whole. */
public record Parcel(int pump, List<Piece> pieces) {
    /** About what a piece costs beyond its bytes, so that credit bounds a flood of short lines too. */
    private static final int PIECE_BYTES = 200;

    /** Bytes of one stream of one rank. */
    public record Piece(Tap tap, byte[] bytes) {}

    /** How much credit it takes. */
    public int weight() {
        int weight = 0;
        for (Piece piece : pieces) {
            weight += PIECE_BYTES + piece.bytes().length;
        }
        return weight;
    }
}
