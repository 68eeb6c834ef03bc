package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Limits;
import dev.wireup.protocol.ProcessMapping;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Serves the PMI requests of ranks that have said init, and holds what they store. Agent thread only. */
final class PmiRequests {
    final KeyValueStore store;
    final JobAttributes jobAttributes;
    final NodeAttributes nodeAttributes;
    final SharedMemoryNames sharedMemory;

    private final NodeCore core;
    private final RootChannel root;
    private final Gets gets;
    private final PmiCollectives pmiCollectives;

    PmiRequests(NodeCore core, RootChannel root, RangeSet localRanks, MemoryBudget budget, Timers timers) {
        this.core = core;
        this.root = root;
        store = new KeyValueStore(budget, localRanks);
        jobAttributes = new JobAttributes(core.step.size(), core.processes, timers);
        nodeAttributes = new NodeAttributes(budget, core.ranks, root::send);
        sharedMemory = new SharedMemoryNames(core.step.name());
        gets = new Gets(store, root, core.collectives::onExceeded);
        pmiCollectives = new PmiCollectives(core.step, localRanks, core.collectives, store);
    }

    void onWelcome(Message.Welcome welcome) {
        if (welcome.directModex()) {
            store.useDirectModex();
        }
        welcome.spawnContext().preput().forEach(store::preput);
        jobAttributes.setUniverseSize(welcome.spawnContext().universeSize());
    }

    /** It answers now or later. */
    void serve(Request request, PendingRequest pending) throws LimitExceeded {
        Consumer<Reply> answer = pending.answer();
        pending.rank().wasLastRefusedAFence = false;
        if (request instanceof Request.Get get && isOwnKvs(pending.rank(), get.kvsName())) {
            core.rendezvous.onGet(pending.rank(), get.key());
            get(pending.rank(), get.key(), answer);
        } else if (request instanceof Request.Put put) {
            core.rendezvous.onPut(pending.rank(), put.key());
            answer.accept(put(pending.rank(), put));
        } else if (request instanceof Request.Fence fence) {
            pmiCollectives.fence(Objects.requireNonNullElse(fence.group(), Group.WORLD), pending);
        } else if (request instanceof Request.Simple simple) {
            answer.accept(simple(pending.rank(), simple));
        } else if (request instanceof Request.Ring ring) {
            pmiCollectives.ring(ring, pending);
        } else if (request instanceof Request.GetJobAttribute get) {
            core.rendezvous.onGet(pending.rank(), get.key());
            jobAttributes.get(get.key(), pending);
        } else if (request instanceof Request.PutNodeAttribute put) {
            sharedMemory.notice(put.key(), put.value());
            nodeAttributes.put(pending.rank(), put.key(), put.value());
            answer.accept(Reply.Simple.DONE);
        } else if (request instanceof Request.GetNodeAttribute get) {
            nodeAttributes.get(get, pending);
        } else if (request instanceof Request.Attach) {
            answer.accept(new Reply.Refused("already_attached"));
        } else {
            root.forward(request, pending);
        }
    }

    /** The asker is null if it is of another step. */
    void get(@Nullable LocalRank asker, String key, Consumer<Reply> answer) {
        if (key.equals(ProcessMapping.KEY)) {
            jobAttributes.getMapping(asker, Limits.INTEL_MAPPING_BYTES, answer);
        } else if (key.equals(JobAttributes.TOPOLOGY_KEY)) {
            jobAttributes.getTopology(answer);
        } else {
            gets.get(key, answer);
        }
    }

    private Reply put(LocalRank rank, Request.Put put) throws LimitExceeded {
        if (!isOwnKvs(rank, put.kvsName())) {
            return new Reply.Refused("unknown_kvsname");
        } else if (put.key().equals(ProcessMapping.KEY)) {
            return new Reply.Refused("key_is_read_only");
        }
        sharedMemory.notice(put.key(), put.value());
        store.put(rank.rank(), put.key(), put.value());
        return Reply.Simple.DONE;
    }

    private boolean isOwnKvs(LocalRank rank, String name) {
        return name.isEmpty() || name.equals(core.step.name()) || name.equals(sharedMemory.kvsNameFor(rank.program()));
    }

    private Reply simple(LocalRank rank, Request.Simple request) {
        return switch (request) {
            case GET_MAXES -> Reply.Simple.MAXES;
            case GET_APPNUM -> new Reply.Value(Integer.toString(rank.appnum()));
            case GET_KVS_NAME -> new Reply.Value(sharedMemory.kvsNameFor(rank.program()));
            case GET_UNIVERSE_SIZE -> jobAttributes.universeSize();
            case DISCONNECT -> Reply.Simple.DONE;
            case FINALIZE -> {
                core.onFinalize(rank);
                yield Reply.Simple.DONE;
            }
        };
    }
}
