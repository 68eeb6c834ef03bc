package dev.wireup.agent.node;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.Timers;
import dev.wireup.tree.member.TreeMember;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The fences, connects and disconnects of one PMIx server, whose clients may be of several steps. One within a step
 * goes through that step's channel, and any other through a channel that the steps share. Agent thread only.
 */
public final class PmixCollectives implements TreeMember.Listener {
    private final Map<Integer, NodeCore> localSteps = new HashMap<>();
    private final Collectives acrossSteps;

    public PmixCollectives(TreeMember member, String host, Timers timers) {
        var root = new RootChannel(member.open(ChannelIds.CROSS_STEP, this));
        var budget = new MemoryBudget(NodeCore.STORAGE_MEBIBYTES, "collectives of several steps");
        Consumer<Failure> report = failure -> localSteps.values().forEach(core -> core.report(failure));
        acrossSteps = new Collectives(root, host, timers, budget, report);
    }

    public void add(NodeCore core) {
        localSteps.put(core.step.id(), core);
        core.acrossSteps = acrossSteps;
    }

    /** For every step of the job, with ranks on this node or not. */
    public void onLayout(int step, Layout layout) {
        acrossSteps.onLayout(step, layout);
    }

    /** The step has ended on all nodes. */
    public void forget(int step) {
        localSteps.remove(step);
        acrossSteps.forget(step);
    }

    /**
     * Enters all of this node's members, and returns false if it has none. {@code done} gets every node's blob, end to
     * end, or nothing after a timeout that is not zero, or if a member is lost.
     */
    public boolean enter(Collective collective, byte[] blob, Duration timeout, Consumer<Optional<byte[]>> done)
            throws LimitExceeded {
        var releases = new ArrayList<Consumer<Reply>>();
        Collectives collectives = acrossSteps;
        for (NodeCore core : localSteps.values()) {
            if (releases.addAll(core.pmix().onEntered(collective.ranksOf(core.step.id())))
                    && !collective.spansSteps()) {
                collectives = core.collectives;
            }
        }
        if (!releases.isEmpty()) {
            collectives.exchange(collective, blob, timeout, all -> {
                releases.forEach(release -> release.accept(Reply.Simple.DONE));
                done.accept(all);
            });
        }
        return !releases.isEmpty();
    }

    @Override
    public void onMessage(byte[] payload) {
        if (!(MessageCodec.decode(payload) instanceof Message.Broken broken)) {
            throw new MalformedFrame("it sent what only a step can take");
        }
        acrossSteps.giveUp(broken.collective());
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer answer) {
        if (!(MessageCodec.decode(payload) instanceof Message.WhoHasArrived question)) {
            throw new MalformedFrame("it asked what only a step can answer");
        }
        answer.send(Answer.granted(acrossSteps.arrivedIn(question.round())).encode());
    }
}
