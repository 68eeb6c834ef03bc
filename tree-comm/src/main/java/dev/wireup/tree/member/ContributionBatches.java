package dev.wireup.tree.member;

import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Joins the contributions of a member and its subtree, so that one frame goes up where many came in. That only saves
 * work: the root decides what is complete, so a batch may be sent on at any time, and is when it has waited long.
 */
final class ContributionBatches {
    private static final Duration LINGER = Duration.ofMillis(50);
    private static final int MAX_BATCH_BYTES = 16 << 20;

    /** A part that comes twice opens a batch that nothing closes. */
    private static final int MAX_BATCHES = 1024;

    private final int self;
    private final Shape shape;
    private final Timers timers;
    private final Consumer<Frame> up;
    private final Set<Integer> pruned = new HashSet<>();
    private final Map<List<Object>, Batch> open = new LinkedHashMap<>();

    ContributionBatches(int self, Shape shape, Timers timers, Consumer<Frame> up) {
        this.self = self;
        this.shape = shape;
        this.timers = timers;
        this.up = up;
    }

    void add(Frame.Contribution contribution) {
        if (contribution.repeated() || shape.isFlat()) {
            up.accept(contribution);
            return;
        }
        List<Object> key = List.of(contribution.channel(), contribution.id());
        Batch batch = open.get(key);
        if (batch == null) {
            if (open.size() == MAX_BATCHES) {
                close(open.keySet().iterator().next());
            }
            batch = new Batch(contribution);
            open.put(key, batch);
        }
        if (batch.add(contribution)) {
            close(key);
        }
    }

    void onResult(Frame.Result result) {
        close(List.of(result.channel(), result.id()));
    }

    /** The member's subtree no longer sends its parts through here. */
    void prune(int member) {
        pruned.add(member);
        List.copyOf(open.keySet()).forEach(this::close);
    }

    private void close(List<Object> key) {
        Batch batch = open.remove(key);
        if (batch != null) {
            batch.flush();
        }
    }

    private final class Batch {
        private final int channel;
        private final GatherId id;
        private final RangeSet participants;
        private final int sender;
        private final Set<Integer> awaited = new HashSet<>();
        private List<Frame.Part> parts = new ArrayList<>();
        private long bytes;
        private boolean announced;
        private Timers.@Nullable Timer timer;

        Batch(Frame.Contribution first) {
            channel = first.channel();
            id = first.id();
            participants = first.participants();
            sender = first.sender();
            await(self);
        }

        /** Returns whether nothing more is to come. */
        boolean add(Frame.Contribution contribution) {
            for (Frame.Part part : contribution.parts()) {
                awaited.remove(part.member());
                parts.add(part);
                bytes += part.bytes().length;
            }
            if (bytes > MAX_BATCH_BYTES || contribution.parts().isEmpty()) {
                // An announcement has waited already, and the root needs it to notice a rank that will never come.
                flush();
            } else if (timer == null && !awaited.isEmpty()) {
                timer = timers.schedule(LINGER, this::flush);
            }
            return awaited.isEmpty();
        }

        void flush() {
            if (timer != null) {
                timer.cancel();
                timer = null;
            }
            if (!parts.isEmpty() || !announced) {
                announced = true;
                up.accept(new Frame.Contribution(channel, id, participants, sender, parts, false));
                parts = new ArrayList<>();
                bytes = 0;
            }
        }

        private void await(int top) {
            if (participants.contains(top)) {
                awaited.add(top);
            }
            for (int child : shape.childrenOf(top, participants.highest())) {
                if (!pruned.contains(child)) {
                    await(child);
                }
            }
        }
    }
}
