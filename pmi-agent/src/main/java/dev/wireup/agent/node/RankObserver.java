package dev.wireup.agent.node;

import dev.wireup.agent.step.Exit;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.function.Consumer;

/** Hears what a node's ranks do, in either protocol. It changes nothing. Agent thread only. */
public interface RankObserver {
    RankObserver NONE = new RankObserver() {};

    default void onStarted(LocalRank rank) {}

    /** Returns what the reply must go through. */
    default Consumer<Reply> onRequest(LocalRank rank, Request request, Consumer<Reply> answer) {
        return answer;
    }

    /** The rank has closed its socket, or ended, without a word of PMI. */
    default void onSilentHangUp(LocalRank rank) {}

    default void onExit(LocalRank rank, Exit exit) {}
}
