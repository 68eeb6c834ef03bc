package dev.wireup.stepd.names;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.agent.root.NameService;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A job's line to a {@link NameServer}, on the thread of the job's root. */
public final class RemoteNames implements NameService, TreeMember.Listener {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final TreeMember.Channel line;
    private final Map<Integer, Consumer<Message.Answer>> pending = new HashMap<>();
    private final Set<String> publishers = new HashSet<>();
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private int nextId;
    private boolean lost;

    private RemoteNames(EventLoop loop, List<InetSocketAddress> server, String secret) {
        var member = new TreeMember(new TcpNetwork(loop, server, secret.getBytes(UTF_8)), loop);
        line = member.open(NameServer.STEP, this);
        member.join("job", PATIENCE);
        ask(new Message.Query(0, 0, Message.Operation.LOOKUP, "", ""), "", answer -> reached.complete(true));
    }

    /** From another thread. Returns once the server has answered. */
    public static RemoteNames connect(RootService service, List<InetSocketAddress> server, String secret)
            throws IOException {
        RemoteNames names = service.loop().call(() -> new RemoteNames(service.loop(), server, secret));
        Waits.result(names.reached, PATIENCE.multipliedBy(2), "the nameserver");
        return names;
    }

    @Override
    public void ask(Message.Query query, String publisher, Consumer<Message.Answer> answer) {
        if (lost) {
            answer.accept(query.refuse("nameserver_is_lost"));
            return;
        }
        publishers.add(publisher);
        pending.put(nextId, given -> answer.accept(new Message.Answer(query.id(), given.granted(), given.text())));
        var numbered = new Message.Query(nextId++, query.rank(), query.operation(), query.subject(), query.detail());
        line.sendToRoot(
                Lane.CONTROL,
                new PayloadWriter()
                        .text(publisher)
                        .bytes(MessageCodec.encode(numbered))
                        .toBytes());
    }

    @Override
    public void withdraw(String publisher) {
        if (publishers.remove(publisher)) {
            line.sendToRoot(Lane.CONTROL, new PayloadWriter().text(publisher).toBytes());
        }
    }

    @Override
    public void onMessage(byte[] payload) {
        if (MessageCodec.decode(payload) instanceof Message.Answer answer) {
            requireNonNull(pending.remove(answer.id())).accept(answer);
        }
    }

    @Override
    public void onRootLost(String reason) {
        lost = true;
        reached.completeExceptionally(new IOException(reason));
        pending.values().forEach(answer -> answer.accept(new Message.Answer(0, false, "nameserver_is_lost")));
        pending.clear();
    }
}
