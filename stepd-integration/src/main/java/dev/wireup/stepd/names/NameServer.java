package dev.wireup.stepd.names;

import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadReader;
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
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/** Keeps names for the jobs that know its secret. A job's names go when the job does. Agent thread only. */
public final class NameServer implements TreeRoot.Listener {
    static final int STEP = 0;

    private final NameTable table = new NameTable();
    private final Map<Integer, Set<String>> publishersByJob = new HashMap<>();
    private final TreeRoot.Channel line;

    private NameServer(TreeRoot root) {
        line = root.open(STEP, this);
    }

    /** From any thread. It serves until the site is stopped. */
    public static RootService start(InetSocketAddress address) throws IOException {
        RootService service = RootService.start(
                address, Entropy.hex(32), new TreeSettings(Shape.FLAT, TreeSettings.DEFAULT_TIMEOUT, List.of()));
        service.loop().call(() -> new NameServer(service.tree()));
        return service;
    }

    /** A payload is a publisher, and then its query or, if it has ended, nothing. */
    @Override
    public void onMessage(int job, byte[] payload) {
        var in = new PayloadReader(payload);
        String publisher = in.text();
        Set<String> publishers = publishersByJob.computeIfAbsent(job, unused -> new HashSet<>());
        if (!in.hasMore()) {
            publishers.remove(publisher);
            table.withdraw(publisher);
        } else if (MessageCodec.decode(in.bytes()) instanceof Message.Query query) {
            publishers.add(publisher);
            Consumer<Message.Answer> answer = given -> line.send(job, Lane.CONTROL, MessageCodec.encode(given));
            try {
                table.ask(query, publisher, answer);
            } catch (LimitExceeded e) {
                answer.accept(query.refuse("nameserver_is_full"));
            }
        }
    }

    @Override
    public void onMemberGone(int job, String reason) {
        Objects.requireNonNullElse(publishersByJob.remove(job), Set.<String>of())
                .forEach(table::withdraw);
    }
}
