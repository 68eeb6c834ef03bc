package dev.wireup.agent.node;

import dev.wireup.protocol.Reply;
import java.util.function.Consumer;

/** A request whose reply comes later. */
record PendingRequest(LocalRank rank, Consumer<Reply> answer) {}
