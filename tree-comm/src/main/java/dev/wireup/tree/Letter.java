package dev.wireup.tree;

/** A message between the root and one member. It names its step, because a tree may carry several. */
public record Letter(int step, Lane lane, byte[] payload) {}
