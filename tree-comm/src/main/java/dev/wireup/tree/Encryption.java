package dev.wireup.tree;

/** Which links of a tree are encrypted. The root says so in each handshake, and its members follow it. */
public enum Encryption {
    /** All but those that both ends know to stay on one machine. */
    AUTO,
    ALWAYS,
    NEVER
}
