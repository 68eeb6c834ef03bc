package dev.wireup.tree;

/** The step ids of those on a tree that are no MPI step. They stand together so that no two are the same. */
public final class ChannelIds {
    /** What the tree says about itself. */
    public static final int NOTICES = -1;

    /** The launcher's orders to its daemons, and their reports. */
    public static final int ORDERS = -2;

    public static final int PMIX = -3;

    /** Questions about the ranks' state. */
    public static final int RANK_STATE = -4;

    private ChannelIds() {}
}
