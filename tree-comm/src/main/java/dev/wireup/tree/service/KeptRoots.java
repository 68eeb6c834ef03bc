package dev.wireup.tree.service;

import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;

/**
 * Roots for a pool's jobs. A tree that ends in order leaves its thread, its listener and its links to the next, which
 * saves a connection and a key exchange for each member. No two trees share them at once. Any thread may call it.
 */
public final class KeptRoots {
    private static final int NONCE_BYTES = 16;

    private final InetAddress local;
    private final String secretStart;
    private final int mostMembers;
    private final Semaphore room;
    private final Deque<KeptRoot> idle = new ConcurrentLinkedDeque<>();

    /** Each root's secret is {@code secretStart} and a nonce. Up to {@code most} are kept. */
    public KeptRoots(InetAddress local, String secretStart, int mostMembers, int most) {
        this.mostMembers = mostMembers;
        this.local = local;
        this.secretStart = secretStart;
        room = new Semaphore(most);
    }

    /** Returns once members can join. Call {@link RootService#expectMember} for each that is told to. */
    public RootService start(TreeSettings settings) throws IOException {
        // In a deeper tree, a member that was given up could come back to the next job's root. A range's ports are few.
        boolean keepable = settings.shape().isFlat() && settings.ports().isAny();
        for (KeptRoot root : List.copyOf(idle)) {
            if (!root.isAlive() && idle.remove(root)) {
                root.stop();
            } else if (keepable && root.encryption() == settings.encryption() && idle.remove(root)) {
                return root.begin(settings);
            }
        }
        String secret = secretStart + Entropy.hex(NONCE_BYTES);
        if (!keepable || !room.tryAcquire()) {
            return new KeptRoot(local, secret, settings, mostMembers, null).begin(settings);
        }
        try {
            return new KeptRoot(local, secret, settings, mostMembers, this).begin(settings);
        } catch (IOException e) {
            room.release();
            throw e;
        }
    }

    void keep(KeptRoot root) {
        idle.push(root);
    }

    /** Returns false if a job has it. */
    boolean takeBack(KeptRoot root) {
        return idle.remove(root);
    }

    void onStopped() {
        room.release();
    }
}
