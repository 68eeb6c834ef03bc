package dev.wireup.tree;

/** A peer sent what no node of this version sends. Its link is closed. */
public final class MalformedFrame extends RuntimeException {
    public MalformedFrame(String message) {
        super(message);
    }
}
