package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.KeyVersion;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.MalformedFrame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Answers gets from the store. A value that is on another node is fetched once, however many ranks want it. */
final class Gets {
    private final KeyValueStore store;
    private final RootChannel root;
    private final Consumer<LimitExceeded> onExceeded;
    private final Map<KeyVersion, List<Consumer<Reply>>> fetching = new HashMap<>();

    Gets(KeyValueStore store, RootChannel root, Consumer<LimitExceeded> onExceeded) {
        this.store = store;
        this.root = root;
        this.onExceeded = onExceeded;
    }

    void get(String key, Consumer<Reply> answer) {
        EntryTable.Packed entry = store.get(key);
        String value = entry == null ? null : entry.value();
        if (entry == null || value != null) {
            answer.accept(value == null ? Reply.Simple.MISSING : new Reply.Value(value));
            return;
        }
        KeyVersion put = entry.put();
        List<Consumer<Reply>> waiting = fetching.computeIfAbsent(put, unused -> new ArrayList<>());
        waiting.add(answer);
        if (waiting.size() == 1) {
            root.ask(new Message.Fetch(put), fetched -> onFetched(put, fetched));
        }
    }

    private void onFetched(KeyVersion put, Answer fetched) {
        List<Consumer<Reply>> waiting = requireNonNull(fetching.remove(put));
        try {
            if (fetched.granted()) {
                store.cache(put, fetched.text());
                waiting.forEach(answer -> answer.accept(new Reply.Value(fetched.text())));
            } else if (requireNonNull(store.get(put.key())).put().equals(put)) {
                throw new MalformedFrame("it refused a value that has not been replaced");
            } else {
                // Fences overtook the fetch, and the owner has let the old value go.
                waiting.forEach(answer -> get(put.key(), answer));
            }
        } catch (LimitExceeded e) {
            onExceeded.accept(e);
        }
    }
}
