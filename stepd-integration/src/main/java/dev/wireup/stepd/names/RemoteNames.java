package dev.wireup.stepd.names;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.root.NameService;
import dev.wireup.agent.step.Answer;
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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A job's connection to a {@link NameServer}, on the thread of the job's root. */
public final class RemoteNames implements NameService, TreeMember.Listener {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final TreeMember.Channel server;
    private final Set<String> publishers = new HashSet<>();
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final CompletableFuture<String> lost = new CompletableFuture<>();

    private RemoteNames(EventLoop loop, List<InetSocketAddress> addresses, String secret) {
        var member = new TreeMember(new TcpNetwork(loop, addresses, secret.getBytes(UTF_8)), loop);
        server = member.open(NameServer.CHANNEL, this);
        member.join("job", PATIENCE);
        ask(new Message.Query(0, Message.Operation.LOOKUP, "", ""), "", answer -> reached.complete(true));
    }

    /** From another thread. Returns once the server has answered. */
    public static RemoteNames connect(RootService service, List<InetSocketAddress> server, String secret)
            throws IOException {
        RemoteNames names = service.loop().call(() -> new RemoteNames(service.loop(), server, secret));
        Waits.result(names.reached, PATIENCE.plus(PATIENCE), "the nameserver");
        return names;
    }

    /** From any thread. MPI libraries do not show why a request for a name was refused. */
    @SuppressWarnings("FutureReturnValueIgnored") // A warning cannot fail.
    public void whenLost(Consumer<String> warn) {
        lost.thenAccept(reason -> warn.accept("lost the nameserver, and with it the job's names: " + reason));
    }

    @Override
    public void ask(Message.Query query, String publisher, Consumer<Answer> answer) {
        publishers.add(publisher);
        server.ask(
                new PayloadWriter()
                        .text(publisher)
                        .bytes(MessageCodec.encode(query))
                        .toBytes(),
                given -> answer.accept(given.map(Answer::decode).orElse(Answer.refused("nameserver_is_lost"))));
    }

    @Override
    public void withdraw(String publisher) {
        if (publishers.remove(publisher)) {
            server.sendToRoot(Lane.CONTROL, new PayloadWriter().text(publisher).toBytes());
        }
    }

    @Override
    public void onRootLost(String reason) {
        reached.completeExceptionally(new IOException(reason));
        lost.complete(reason);
    }
}
