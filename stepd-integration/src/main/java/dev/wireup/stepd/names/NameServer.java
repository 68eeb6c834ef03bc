package dev.wireup.stepd.names;

import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.Shape;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps names for the jobs that know its secret. A job's names go when the job does. Agent thread only.
 *
 * <p>A question is a publisher and its query. A message is a publisher that has ended.
 */
public final class NameServer implements TreeRoot.Listener {
    static final int CHANNEL = 0;

    private final NameTable table = new NameTable();
    private final Map<Integer, Set<String>> publishersByJob = new HashMap<>();

    private NameServer() {}

    /** From any thread. It serves until the result is stopped. */
    public static RootService start(InetSocketAddress address) throws IOException {
        return start(address, PortRange.ANY);
    }

    /** The same, on one of the ports if the address has none. */
    public static RootService start(InetSocketAddress address, PortRange ports) throws IOException {
        var settings = new TreeSettings(Shape.FLAT, TreeSettings.DEFAULT_TIMEOUT, List.of());
        // It serves jobs with any rule, and names are few.
        RootService service = RootService.start(
                address, Entropy.hex(32), settings.withPorts(ports).withEncryption(Encryption.ALWAYS));
        service.loop().call(() -> service.tree().open(CHANNEL, new NameServer()));
        return service;
    }

    @Override
    public void onQuestion(int job, byte[] payload, PendingAnswer asker) {
        var in = new PayloadReader(payload);
        String publisher = in.text();
        if (!(MessageCodec.decode(in.bytes()) instanceof Message.Query query)) {
            throw new MalformedFrame("it asked for something other than a name");
        }
        publishersOf(job).add(publisher);
        try {
            table.ask(query, publisher, answer -> asker.send(answer.encode()));
        } catch (LimitExceeded e) {
            asker.send(Answer.refused("nameserver_is_full").encode());
        }
    }

    @Override
    public void onMessage(int job, byte[] payload) {
        String publisher = new PayloadReader(payload).text();
        publishersOf(job).remove(publisher);
        table.withdraw(publisher);
    }

    @Override
    public void onMemberGone(int job, String reason) {
        publishersOf(job).forEach(table::withdraw);
        publishersByJob.remove(job);
    }

    private Set<String> publishersOf(int job) {
        return publishersByJob.computeIfAbsent(job, unused -> new HashSet<>());
    }
}
