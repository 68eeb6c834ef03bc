package dev.wireup.agent.node;

import dev.wireup.agent.step.KeyVersion;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.MalformedFrame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Answers gets from the store. A value that is on another node is fetched once, however many ranks want it. */
final class Gets {
    private final KeyValueStore store;
    private final Consumer<Message> toRoot;
    private final Map<KeyVersion, List<Consumer<Reply>>> fetching = new HashMap<>();

    Gets(KeyValueStore store, Consumer<Message> toRoot) {
        this.store = store;
        this.toRoot = toRoot;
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
            toRoot.accept(new Message.Fetch(put));
        }
    }

    /** Another node wants a value of this one's. */
    void onFetch(KeyVersion put) {
        Optional<String> value = store.valueOf(put);
        toRoot.accept(new Message.Fetched(put, value.isPresent(), value.orElse("")));
    }

    void onFetched(Message.Fetched fetched) throws LimitExceeded {
        List<Consumer<Reply>> waiting = fetching.remove(fetched.put());
        EntryTable.Packed now = store.get(fetched.put().key());
        if (waiting == null || now == null || (!fetched.found() && now.put().equals(fetched.put()))) {
            throw new MalformedFrame("it answered a fetch with what was not asked for");
        } else if (!fetched.found()) {
            // Fences overtook the fetch, and the owner has let the old value go.
            waiting.forEach(answer -> get(fetched.put().key(), answer));
            return;
        }
        var value = new Reply.Value(fetched.value());
        store.cache(fetched.put(), fetched.value());
        waiting.forEach(answer -> answer.accept(value));
    }
}
