package dev.wireup.tree;

/** The channels that are no step's; a step's is its id. They stand together so that no two are the same. */
public final class ChannelIds {
    /** What the tree says about itself. */
    public static final int TOPOLOGY = -1;

    /** The launcher's orders to its daemons, and their reports. */
    public static final int ORDERS = -2;

    public static final int PMIX = -3;

    /** Questions about the ranks' state. */
    public static final int RANK_STATE = -4;

    /** The collectives whose ranks may be of several steps. */
    public static final int CROSS_STEP = -5;

    /** What the Slurm plugin's nodes and its root tell each other. */
    public static final int SLURM = -6;

    private ChannelIds() {}
}
