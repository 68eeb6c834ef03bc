package dev.wireup.harness.product;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.Shape;
import dev.wireup.tree.link.Addresses;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The link between two members, which the root does not see. A relay on loopback passes it on. */
class ParentLinkTest implements TreeRoot.Listener {
    private static final Duration AMPLE = Duration.ofMinutes(1);
    private static final int CHILD = 2;

    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    private RootService root;
    private TreeRoot.Channel toMembers;
    private Relay relay;

    @Override
    public void onMessage(int member, byte[] payload) {
        heard.add(new String(payload, UTF_8));
    }

    @Override
    public void onMemberGone(int member, String reason) {
        heard.add(member + ": " + reason);
    }

    /** Returns once the child's first message has come through its parent. */
    private void start(Encryption rule) throws Exception {
        var settings = new TreeSettings(new Shape(1), AMPLE, List.of("parent", "child"));
        root = RootService.start(InetAddress.getLoopbackAddress(), settings.withEncryption(rule));
        toMembers = root.loop().call(() -> root.tree().open(0, this));
        root.loop().post(() -> {
            new TreeMember(network(), root.loop()).join("parent", AMPLE);
            var child = new TreeMember(new Relayed(), root.loop());
            child.open(0, new TreeMember.Listener() {}).sendToRoot(Lane.CONTROL, "swordfish".getBytes(UTF_8));
            child.join("child", AMPLE);
        });
        assertThat(next()).isEqualTo("swordfish");
    }

    private Network network() {
        return new TcpNetwork(
                root.loop(), List.of(root.address()), root.secret().getBytes(UTF_8));
    }

    private String next() throws InterruptedException {
        return requireNonNull(heard.poll(AMPLE.toSeconds(), TimeUnit.SECONDS));
    }

    @AfterEach
    void stop() throws IOException {
        root.stop();
        relay.close();
    }

    @ParameterizedTest
    @EnumSource
    void itFollowsTheRootsRule(Encryption rule) throws Exception {
        start(rule);

        assertThat(relay.seen().contains("swordfish")).isEqualTo(rule == Encryption.NEVER);
    }

    @ParameterizedTest
    @CsvSource({"true, what it sent", "false, what was sent to it"})
    void aChangedBitIsReportedAndNotHiddenByANewWayToTheRoot(boolean upwards, String what) throws Exception {
        start(Encryption.AUTO);
        relay.spoilOnce(upwards);
        // Its receipt goes up.
        root.loop().post(() -> toMembers.send(CHILD, Lane.CONTROL, new byte[1]));

        assertThat(next()).isEqualTo(CHILD + ": " + what + " was changed, repeated, left out or reordered on the way");
    }

    private final class Relayed implements Network {
        private final Network real = network();

        @Override
        public void dialRoot(Duration patience, Outcome outcome) {
            real.dialRoot(patience, outcome);
        }

        @Override
        public void dial(byte[] contact, Duration patience, Outcome outcome) {
            InetSocketAddress parent = Addresses.read(new PayloadReader(contact));
            try {
                relay = new Relay(parent.getPort());
                var instead = new InetSocketAddress(parent.getAddress(), relay.port());
                real.dial(Addresses.write(new PayloadWriter(), instead).toBytes(), patience, outcome);
            } catch (IOException e) {
                heard.add(e.toString());
            }
        }

        @Override
        public byte[] listen(Function<Link, Link.Receiver> adopter) {
            return real.listen(adopter);
        }
    }
}
