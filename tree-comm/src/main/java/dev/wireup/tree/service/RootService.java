package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.DirectNetwork;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.link.TreeListener;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A tree's root on an agent thread, with its listen socket. Any thread may call it. */
public final class RootService {
    static final String THREAD = "wireup-agent-root";

    private final EventLoop loop;
    private final TreeRoot tree;
    private final String secret;
    private final Encryption encryption;
    private final InetSocketAddress address;
    private final AtomicInteger nextStep = new AtomicInteger();

    /** Odd while the job is suspended. */
    private final AtomicInteger suspensions = new AtomicInteger();

    private final @Nullable KeptRoot kept;
    private volatile String firstStepName = "";

    private RootService(
            EventLoop loop, TreeRoot tree, InetSocketAddress address, String secret, Encryption encryption) {
        this(loop, tree, address, secret, encryption, null);
    }

    RootService(
            EventLoop loop,
            TreeRoot tree,
            InetSocketAddress address,
            String secret,
            Encryption encryption,
            @Nullable KeptRoot kept) {
        this.kept = kept;
        this.encryption = encryption;
        this.loop = loop;
        this.tree = tree;
        this.address = address;
        this.secret = secret;
    }

    /**
     * A root that listens nowhere, for a tree whose only member is a {@link #localMember}. The arguments hold for
     * members that come once it {@linkplain #listenToo listens}.
     */
    public static RootService startAlone(Duration timeout, PortRange ports, Encryption encryption) throws IOException {
        EventLoop loop = EventLoop.start(THREAD);
        var tree = new TreeRoot(new TreeSettings(Shape.FLAT, timeout, List.of()).withPorts(ports), loop);
        return new RootService(
                loop, tree, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), "none", encryption);
    }

    /** Returns once members can join. */
    public static RootService start(InetAddress local, TreeSettings settings) throws IOException {
        return start(new InetSocketAddress(local, 0), Entropy.hex(32), settings);
    }

    public static RootService start(InetSocketAddress local, String secret, TreeSettings settings) throws IOException {
        EventLoop loop = EventLoop.start(THREAD);
        try {
            var tree = new TreeRoot(settings, loop);
            int port = loop.call(() -> TreeListener.listen(
                    loop,
                    local,
                    settings.ports(),
                    secret.getBytes(UTF_8),
                    settings.encryption(),
                    settings.names().size(),
                    tree::adopt));
            return new RootService(
                    loop, tree, new InetSocketAddress(local.getAddress(), port), secret, settings.encryption());
        } catch (IOException | RuntimeException e) {
            loop.stop();
            throw e;
        }
    }

    /** One more way in, for members that cannot use the first. Returns its address. */
    public InetSocketAddress listenToo(InetAddress local, String otherSecret, PortRange ports) throws IOException {
        var anyPort = new InetSocketAddress(local, 0);
        int port = loop.call(() ->
                TreeListener.listen(loop, anyPort, ports, otherSecret.getBytes(UTF_8), encryption, 0, tree::adopt));
        return new InetSocketAddress(local, port);
    }

    /**
     * For members that were told the port, the secret and the name of step 0 before this JVM started. They may be
     * waiting already, so none is let in until {@link #admitFrom}, when the channels that they will use are open.
     */
    public static RootService announced(int port, String secret, String firstStepName, TreeSettings settings)
            throws IOException {
        EventLoop loop = EventLoop.start(THREAD);
        var service = new RootService(
                loop, new TreeRoot(settings, loop), new InetSocketAddress(port), secret, settings.encryption());
        service.firstStepName = firstStepName;
        return service;
    }

    /** The listener stays open: when an inherited one is closed, the JDK replaces stdout and stderr with /dev/null. */
    public void admitFrom(ServerSocketChannel listener, int expected) throws IOException {
        loop.call(() -> {
            loop.spare(listener);
            return TreeListener.listen(loop, listener, secret.getBytes(UTF_8), encryption, expected, tree::adopt);
        });
    }

    public EventLoop loop() {
        return loop;
    }

    /** For the loop's thread. */
    public TreeRoot tree() {
        return tree;
    }

    public InetSocketAddress address() {
        return address;
    }

    public String secret() {
        return secret;
    }

    public Encryption encryption() {
        return encryption;
    }

    public int nextStepId() {
        return nextStep.getAndIncrement();
    }

    /** Empty unless the step's name was announced. */
    public Optional<String> nameOfStep(int id) {
        return id == 0 && !firstStepName.isEmpty() ? Optional.of(firstStepName) : Optional.empty();
    }

    /** A member beside the root: it shares this thread, and its messages go direct. */
    public MemberService localMember() {
        return new MemberService(loop, new TreeMember(new DirectNetwork(loop::post, tree::adopt), loop), null);
    }

    public void setSuspended(boolean suspended) {
        suspensions.updateAndGet(count -> (count % 2 == 1) == suspended ? count : count + 1);
    }

    /** For limits on what ranks do. A delay during which they were suspended starts again. */
    public Timers rankTimers() {
        return RankTimer::new;
    }

    /** A member is being told to come. A root of {@link KeptRoots} serves no other tree until it has come and left. */
    public void expectMember() {
        if (kept != null) {
            kept.expectMember();
        }
    }

    /** Closes the tree, and joins the thread unless that is kept for another. Harmless twice. */
    public void stop() {
        if (kept == null) {
            loop.stop();
        } else {
            kept.end(loop);
        }
    }

    private final class RankTimer implements Timers.Timer {
        private final Duration delay;
        private final Runnable action;
        private Timers.Timer running;

        RankTimer(Duration delay, Runnable action) {
            this.delay = delay;
            this.action = action;
            running = start();
        }

        @Override
        public void cancel() {
            running.cancel();
        }

        private Timers.Timer start() {
            int before = suspensions.get();
            return loop.schedule(delay, () -> {
                if (before % 2 == 0 && before == suspensions.get()) {
                    action.run();
                } else {
                    running = start();
                }
            });
        }
    }
}
