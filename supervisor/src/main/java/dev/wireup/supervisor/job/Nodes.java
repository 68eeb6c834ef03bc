package dev.wireup.supervisor.job;

import java.util.List;

/** The machines that a job can use, by their index among its hosts. The supervisor's thread only. */
public interface Nodes {
    /** For a job whose ranks run beside its supervisor. */
    Nodes NEVER_LOST = new Nodes() {};

    /** Of a node's daemon. */
    enum State {
        NOT_ASKED_FOR,
        STARTING,
        /** Something else may start it, at any time or never. */
        AWAITED,
        UP,
        LOST
    }

    default State stateOf(int node) {
        return State.UP;
    }

    default String nameOf(int node) {
        return "node " + node;
    }

    /** Asks for its daemon. In time the node is up or lost. */
    default void start(int node) {}

    /** The nodes that may stand in for this one, the best first. */
    default List<Integer> sparesFor(int node) {
        return List.of();
    }
}
