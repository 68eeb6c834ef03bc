package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Shape;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Trees of one member that follow each other on real sockets. */
@Timeout(60)
class KeptTreesTest {
    private static final int CHANNEL = 7;
    private static final TreeSettings FLAT = new TreeSettings(Shape.FLAT, Duration.ofMinutes(1), List.of("a"));

    private final KeptRoots roots = new KeptRoots(InetAddress.getLoopbackAddress(), "secret", 2);
    private final KeptMembers members = new KeptMembers();
    private final List<Tree> trees = new ArrayList<>();

    @AfterEach
    void stopThreads() {
        for (Tree tree : trees) {
            tree.member.loop().stop();
            tree.root.loop().stop();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NEVER", "ALWAYS"})
    void theNextTreeGetsTheThreadsAndNothingThatWasSaid(Encryption rule) throws Exception {
        Tree first = new Tree(FLAT.withEncryption(rule));
        // The root speaks once more before it has heard that the member leaves.
        first.root.loop().call(() -> {
            first.member.stopInOrder();
            first.down.send(1, Lane.CONTROL, "late".getBytes(UTF_8));
            return true;
        });
        first.end();

        Tree second = new Tree(FLAT.withEncryption(rule));
        first.member.stop();
        first.root.stop();
        second.root.loop().post(() -> first.down.send(1, Lane.CONTROL, "stale".getBytes(UTF_8)));
        second.root.loop().post(() -> second.down.send(1, Lane.CONTROL, "new".getBytes(UTF_8)));

        assertThat(second.heard.take()).isEqualTo("new");
        assertThat(second.root.loop()).isSameAs(first.root.loop());
        assertThat(second.member.loop()).isSameAs(first.member.loop());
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
        assertThat(other.root.loop()).isNotSameAs(one.root.loop());
        assertThat(other.member.loop()).isNotSameAs(one.member.loop());
    }

    private final class Tree implements TreeRoot.Listener, TreeMember.Listener {
        final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        final RootService root;
        final MemberService member;
        final TreeRoot.Channel down;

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
