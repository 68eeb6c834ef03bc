package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Shape;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Trees of one member that follow each other on real sockets. */
@Timeout(60)
class KeptTreesTest {
    private static final int CHANNEL = 7;
    private static final Duration TICK = Duration.ofMillis(1);
    private static final TreeSettings FLAT = new TreeSettings(Shape.FLAT, Duration.ofMinutes(1), List.of("a"));

    private final KeptRoots roots = new KeptRoots(InetAddress.getLoopbackAddress(), "secret", 1, 2);
    private final KeptMembers members = new KeptMembers();
    private final List<Tree> trees = new ArrayList<>();

    @AfterEach
    void stopThreads() {
        for (Tree tree : trees) {
            tree.loops().forEach(EventLoop::stop);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NEVER", "ALWAYS"})
    void theNextTreeGetsTheThreadsAndNothingThatWasSaid(Encryption rule) throws Exception {
        Tree first = new Tree(FLAT.withEncryption(rule));
        // The root speaks once more before it has heard that the member leaves.
        first.member
                .loop()
                .call(() -> first.root.loop().call(() -> {
                    first.member.stopInOrder();
                    first.down.send(1, Lane.CONTROL, "late".getBytes(UTF_8));
                    return true;
                }));
        first.end();

        Tree second = new Tree(FLAT.withEncryption(rule));
        first.member.stop();
        first.root.stop();
        second.root.loop().post(() -> first.down.send(1, Lane.CONTROL, "stale".getBytes(UTF_8)));
        second.root.loop().post(() -> second.down.send(1, Lane.CONTROL, "new".getBytes(UTF_8)));

        assertThat(second.heard.take()).isEqualTo("new");
        assertThat(second.threads).isEqualTo(first.threads);
    }

    @Test
    void noTimerTaskOrSocketOfOneTreeLastsIntoTheNext() throws Exception {
        Tree first = new Tree(FLAT);
        var stale = new AtomicInteger();
        var pipes = new ArrayList<Pipe>();
        for (EventLoop loop : first.loops()) {
            var pipe = Pipe.open();
            pipes.add(pipe);
            loop.call(() -> loop.register(pipe.source(), SelectionKey.OP_READ, stale::incrementAndGet));
            loop.post(() -> tick(loop, stale));
            loop.onCrash(error -> stale.incrementAndGet());
        }
        first.member.stopInOrder();
        first.end();
        Tree second = new Tree(FLAT);
        stale.set(0);

        first.loops().forEach(loop -> loop.post(stale::incrementAndGet));
        for (EventLoop loop : second.loops()) {
            loop.onCrash(error -> second.heard.add("crash"));
            loop.call(() -> loop.schedule(TICK, () -> {
                throw new IllegalStateException("planted");
            }));
            assertThat(second.heard.take()).isEqualTo("crash");
        }

        assertThat(second.threads).isEqualTo(first.threads);
        assertThat(stale).hasValue(0);
        for (Pipe pipe : pipes) {
            assertThat(pipe.source().isOpen()).isFalse();
            pipe.sink().close();
        }
    }

    private static void tick(EventLoop loop, AtomicInteger count) {
        count.incrementAndGet();
        loop.schedule(TICK, () -> tick(loop, count));
    }

    @Test
    void treesThatOverlapShareNothing() throws Exception {
        assertShareNothing(new Tree(FLAT), new Tree(FLAT));
    }

    @Test
    void aMemberThatFailsLeavesNothingToTheNextTree() throws Exception {
        Tree first = new Tree(FLAT);
        first.member.stop();
        first.end();

        assertShareNothing(first, new Tree(FLAT));
    }

    @Test
    void aMemberThatIsStillToComeCannotMeetTheNextTree() throws Exception {
        Tree first = new Tree(FLAT);
        first.root.expectMember();
        first.member.stopInOrder();
        first.end();

        assertShareNothing(first, new Tree(FLAT));
    }

    @Test
    void aTreeThatMustEncryptTakesNoLinkInClear() throws Exception {
        Tree first = new Tree(FLAT);
        first.member.stopInOrder();
        first.end();

        assertShareNothing(first, new Tree(FLAT.withEncryption(Encryption.ALWAYS)));
    }

    private static void assertShareNothing(Tree one, Tree other) {
        assertThat(other.root.secret()).isNotEqualTo(one.root.secret());
        assertThat(other.threads).doesNotContainAnyElementsOf(one.threads);
    }

    private final class Tree implements TreeRoot.Listener, TreeMember.Listener {
        final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        final RootService root;
        final MemberService member;
        final TreeRoot.Channel down;
        final List<Thread> threads = new ArrayList<>();

        /** Returns once the member is in. */
        Tree(TreeSettings settings) throws IOException, InterruptedException {
            root = roots.start(settings);
            down = root.loop().call(() -> root.tree().open(CHANNEL, this));
            root.expectMember();
            member = members.member(List.of(root.address()), root.secret());
            trees.add(this);
            member.loop().call(() -> member.tree().open(CHANNEL, this));
            member.join("a", Duration.ofMinutes(1));
            assertThat(heard.take()).isEqualTo("attached");
            for (EventLoop loop : loops()) {
                threads.add(loop.call(Thread::currentThread));
            }
        }

        List<EventLoop> loops() {
            return List.of(root.loop(), member.loop());
        }

        void end() throws InterruptedException {
            assertThat(heard.take()).isEqualTo("gone");
            root.stop();
        }

        @Override
        public void onMemberAttached(int id) {
            heard.add("attached");
        }

        @Override
        public void onMemberGone(int id, String reason) {
            heard.add("gone");
        }

        @Override
        public void onMessage(byte[] payload) {
            heard.add(new String(payload, UTF_8));
        }
    }
}
