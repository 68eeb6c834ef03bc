package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.KeyVersion;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.ByteStrings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The root keeps no values, so it asks a node for those that another node, or another step, wants. */
final class RemoteGets {
    private final RankTable ranks;
    private final NodeChannel nodes;
    private final Consumer<Failure> fail;
    private final Map<KeyVersion, List<Consumer<Answer>>> fetching = new HashMap<>();

    RemoteGets(RankTable ranks, NodeChannel nodes, Consumer<Failure> fail) {
        this.ranks = ranks;
        this.nodes = nodes;
        this.fail = fail;
    }

    /** Direct modex. The value's node is asked once, however many others want it meanwhile. */
    void fetch(Message.Fetch fetch, Consumer<Answer> answer) {
        KeyVersion put = fetch.put();
        Layout.Node owner = ranks.nodeOf(put.writer());
        List<Consumer<Answer>> askers = fetching.computeIfAbsent(put, unused -> new ArrayList<>());
        askers.add(answer);
        if (askers.size() == 1) {
            nodes.ask(owner.member(), fetch, value -> {
                fetching.remove(put);
                value.ifPresentOrElse(found -> askers.forEach(asker -> asker.accept(found)), () -> onLost(put, owner));
            });
        }
    }

    /** For another step. A node whose ranks end meanwhile may close without answering, and then the next is asked. */
    void get(Message.Query query, Consumer<Answer> answer) {
        if (!ranks.isAnyRunning()) {
            answer.accept(Answer.MISSING);
            return;
        }
        Layout.Node node = ranks.nodeOf(ranks.running().lowest());
        nodes.ask(node.member(), query, value -> {
            if (value.isEmpty() && !ranks.isRunning(node)) {
                get(query, answer);
            } else {
                answer.accept(value.orElse(Answer.MISSING));
            }
        });
    }

    private void onLost(KeyVersion put, Layout.Node owner) {
        String value = "rank " + put.writer() + "'s value of " + ByteStrings.readable(put.key());
        fail.accept(
                Failure.ofHost(owner.host(), owner.host() + " has gone, and with direct modex it alone had " + value));
    }
}
