package dev.wireup.cluster.tasks;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.Caller;
import dev.wireup.node.ranks.Preloads;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Sends the files that a job preloads down the tree, each piece once the last has arrived. Main thread only. */
final class PreloadSender {
    private static final int PIECE_BYTES = 512 << 10;
    private static final int PERMISSIONS = 0777;

    private final LaunchSpec launch;
    private final Caller caller;
    private final Mailbox mailbox;
    private final DaemonChannel daemons;
    private final BitSet begun = new BitSet();
    private final BitSet reached = new BitSet();
    private final Map<Integer, String> failures = new HashMap<>();

    /** One sending of all files to some members. */
    private record Transfer(BitSet members, ClusterSpec cluster, Runnable done, Consumer<String> onFailed) {}

    PreloadSender(LaunchSpec launch, Caller caller, Mailbox mailbox, DaemonChannel daemons) {
        this.launch = launch;
        this.caller = caller;
        this.mailbox = mailbox;
        this.daemons = daemons;
    }

    boolean hasReached(int member) {
        return !launch.staging().copiesAny() || reached.get(member);
    }

    /** Returns when the daemons that the job starts with have the files, or the job has a cause to end. */
    void sendToFirst(ClusterSpec cluster, Termination termination) throws InterruptedException {
        if (!hasReached(1) && !termination.hasCause()) {
            begun.set(1, cluster.nodes().size() + 1);
            send(
                    new Transfer(
                            (BitSet) begun.clone(),
                            cluster,
                            () -> {},
                            why -> termination.fail(Termination.FAILURE, why)),
                    0,
                    0);
            mailbox.await(() -> hasReached(1) || termination.hasCause());
        }
    }

    /** To a daemon that a spawn needs. While the files are on their way, only the first call's actions count. */
    void sendLate(int member, ClusterSpec cluster, Runnable done, Consumer<String> onFailed) {
        if (failures.containsKey(member)) {
            onFailed.accept(failures.get(member));
        } else if (!begun.get(member)) {
            begun.set(member);
            Consumer<String> remember = why -> failures.put(member, why);
            send(new Transfer(RangeSet.only(member).toBits(), cluster, done, remember.andThen(onFailed)), 0, 0);
        }
    }

    private void send(Transfer transfer, int number, long offset) {
        if (number
                == launch.staging().files().size()
                        + (launch.staging().programs() ? launch.programs().size() : 0)) {
            reached.or(transfer.members());
            transfer.done().run();
            return;
        }
        mailbox.runAside(() -> {
            try {
                Order.FilePiece piece = read(number, offset);
                return () -> daemons.ask(
                        RangeSet.of(transfer.members()),
                        piece,
                        Duration.ZERO,
                        answers -> mailbox.post(() -> onAnswers(transfer, piece, offset, answers)));
            } catch (IOException e) {
                return () -> transfer.onFailed().accept(String.valueOf(e.getMessage()));
            }
        });
    }

    private void onAnswers(Transfer transfer, Order.FilePiece piece, long offset, Map<Integer, String> answers) {
        for (int member : transfer.members().stream().toArray()) {
            String refusal = answers.getOrDefault(member, "its daemon has gone");
            if (!refusal.isEmpty()) {
                transfer.onFailed()
                        .accept("cannot preload to "
                                + transfer.cluster().hostOf(member).name() + ": " + refusal);
                return;
            }
        }
        boolean last = piece.bytes().length < PIECE_BYTES;
        send(transfer, piece.number() + (last ? 1 : 0), last ? 0 : offset + PIECE_BYTES);
    }

    private Order.FilePiece read(int number, long offset) throws IOException {
        Path file = Preloads.sourcesOf(launch, caller).get(number);
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(offset);
            return new Order.FilePiece(
                    Preloads.sessionRootOf(launch, caller.shell().directory()),
                    number,
                    (int) Files.getAttribute(file, "unix:mode") & PERMISSIONS,
                    in.readNBytes(PIECE_BYTES));
        }
    }
}
