package dev.wireup.slurm;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * What a node and the root tell each other beside the step. A node asks for the components of a heterogeneous step with
 * its own, and sends the tail of a rank's stderr. With an empty message it asks to be told, by a flag, whether spawned
 * steps run. A change needs a new version of the tree. Any thread may call what the tree does not.
 */
final class RootChannel implements TreeMember.Listener {
    /** The root's join timeout ends the step sooner. */
    private static final Duration COMPONENTS_PATIENCE = Duration.ofDays(1);

    private final MemberService service;
    private final TreeMember.Channel root;
    private volatile CountDownLatch childless = new CountDownLatch(0);

    private RootChannel(MemberService service) {
        this.service = service;
        root = service.tree().open(ChannelIds.SLURM, this);
    }

    static RootChannel at(MemberService service) throws IOException {
        return service.loop().call(() -> new RootChannel(service));
    }

    /** In the order of their ranks. Slurm tells a node neither the others, nor which in turn its own is. */
    List<Component> componentsWith(Component own) throws IOException {
        var answer = new CompletableFuture<Optional<byte[]>>();
        service.loop().post(() -> root.ask(own.writeTo(new PayloadWriter()).toBytes(), answer::complete));
        var in = new PayloadReader(Waits.result(answer, COMPONENTS_PATIENCE, "the step's root")
                .orElseThrow(() -> new IOException("it cannot reach the step's root, beside srun")));
        return in.list(() -> Component.read(in));
    }

    /** Before the rank's exit is reported to the hooks. */
    void sendTail(int step, int rank, boolean failed, byte[] tail) {
        send(new PayloadWriter()
                .number(step)
                .number(rank)
                .flag(failed)
                .bytes(tail)
                .toBytes());
    }

    /** Before any rank can spawn. */
    void watchChildren() {
        send(new byte[0]);
    }

    /** Returns false if some spawned step still runs after that time. */
    boolean awaitChildren(Duration patience) {
        return Waits.latch(childless, patience);
    }

    @Override
    public void onMessage(byte[] payload) {
        if (!new PayloadReader(payload).flag()) {
            childless.countDown();
        } else if (childless.getCount() == 0) {
            childless = new CountDownLatch(1);
        }
    }

    @Override
    public void onRootLost(String reason) {
        childless.countDown();
    }

    private void send(byte[] payload) {
        service.loop().post(() -> root.sendToRoot(Lane.CONTROL, payload));
    }
}
