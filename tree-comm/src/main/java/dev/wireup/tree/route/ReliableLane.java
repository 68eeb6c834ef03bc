package dev.wireup.tree.route;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of one lane between the root and a member. Each envelope is delivered once and in order, even if a node
 * between them goes: envelopes are numbered, and kept until their receipt comes.
 */
public final class ReliableLane {
    private static final Duration RECEIPT_DELAY = Duration.ofMillis(200);
    private static final int RECEIPT_BYTES = 256 << 10;
    private static final long MAX_HELD_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;
    private static final int OVERHEAD_BYTES = 100;

    private final Timers timers;
    private final Deque<Numbered> kept = new ArrayDeque<>(1);
    private final Map<Integer, Envelope> early = new HashMap<>();
    private long heldBytes;
    private int nextOut;
    private int nextIn;
    private long unreceiptedBytes;
    private Timers.@Nullable Timer receiptDue;

    /** Numbers wrap round, so they are compared by their difference. */
    public record Numbered(int sequence, Envelope envelope) {}

    public ReliableLane(Timers timers) {
        this.timers = timers;
    }

    /**
     * Numbers an envelope. One on a link of the root's own need not be kept, since the member is lost with that link.
     */
    public int post(Envelope envelope, boolean keep) {
        if (keep) {
            kept.add(new Numbered(nextOut, envelope));
            heldBytes += weight(envelope);
        }
        return nextOut++;
    }

    /** The envelopes that have no receipt yet, to be sent again. */
    public List<Numbered> unreceipted(boolean keep) {
        List<Numbered> envelopes = List.copyOf(kept);
        if (!keep) {
            onReceipt(nextOut);
        }
        return envelopes;
    }

    public void onReceipt(int next) {
        while (!kept.isEmpty() && kept.element().sequence() - next < 0) {
            heldBytes -= weight(kept.remove().envelope());
        }
    }

    /** Skips a repeated envelope, holds an early one, and delivers those whose turn it is. */
    public void receive(int sequence, Envelope envelope, Consumer<Envelope> deliver) {
        if (sequence - nextIn >= 0 && early.putIfAbsent(sequence, envelope) == null) {
            heldBytes += weight(envelope);
        }
        unreceiptedBytes += weight(envelope);
        for (Envelope due = early.remove(nextIn); due != null; due = early.remove(nextIn)) {
            heldBytes -= weight(due);
            nextIn++;
            deliver.accept(due);
        }
    }

    /** Has {@code receipt} called with the next number to come: soon, so that one receipt covers many envelopes. */
    public void acknowledge(IntConsumer receipt) {
        if (unreceiptedBytes >= RECEIPT_BYTES) {
            unreceiptedBytes = 0;
            receipt.accept(nextIn);
        } else if (receiptDue == null) {
            receiptDue = timers.schedule(RECEIPT_DELAY, () -> {
                receiptDue = null;
                unreceiptedBytes = 0;
                receipt.accept(nextIn);
            });
        }
    }

    /** Why this end cannot go on, if it holds too much. */
    public Optional<String> overflow() {
        return heldBytes > MAX_HELD_BYTES
                ? Optional.of("messages past the limit of " + (MAX_HELD_BYTES >> 20) + " MiB were waiting")
                : Optional.empty();
    }

    private static int weight(Envelope envelope) {
        return envelope.payload().length + OVERHEAD_BYTES;
    }
}
