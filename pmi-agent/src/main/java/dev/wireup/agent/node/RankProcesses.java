package dev.wireup.agent.node;

import dev.wireup.tree.RangeSet;
import java.util.List;

/** What only the kernel can tell of a node's ranks. Agent thread only. */
public interface RankProcesses {
    RankProcesses UNSEEN = new RankProcesses() {};

    /** As far as the agent must tell them apart. */
    enum MpiLibrary {
        INTEL,
        OTHER,
        UNSEEN
    }

    /** The rank's MPI program runs now. It may be a descendant of the process that the embedder started. */
    default void onInitialised(LocalRank rank) {}

    /** Whether that program is the child of a script or another wrapper, which may start a second one after it. */
    default boolean isWrapped(LocalRank rank) {
        return false;
    }

    /** Whether that program has ended, or the kernel is tearing it down. */
    default boolean isDying(LocalRank rank) {
        return false;
    }

    /** Those that died inside MPI, and so may have made others fail. */
    default RangeSet dyingAmong(List<LocalRank> ranks) {
        return RangeSet.of(ranks.stream()
                .filter(rank -> rank.isInsideMpi() && isDying(rank))
                .map(LocalRank::rank)
                .toList());
    }

    /** Which library that program has loaded. It may be slow. */
    default MpiLibrary libraryOf(LocalRank rank) {
        return MpiLibrary.UNSEEN;
    }
}
