package dev.wireup.harness.bench;

import dev.wireup.harness.simulation.Clock;
import dev.wireup.harness.simulation.Machine;
import dev.wireup.harness.simulation.Wire;
import dev.wireup.tree.Frame;
import dev.wireup.tree.link.FrameCodec;

/** A model of a cluster's network, which counts what crosses it. Each machine sends, and takes, one frame at a time. */
final class ModelWire implements Wire {
    static final String ASSUMPTIONS = "10 Gbit/s, 50 us a hop, 20 us to send or take a frame";

    private static final double BYTES_PER_NANO = 1.25;
    private static final long HOP_NANOS = 50_000;
    private static final long FRAME_NANOS = 20_000;

    private final Clock clock;
    private final long[] sendingUntil;
    private final long[] takingUntil;
    private final int[] depthOf;
    private Counts counts = new Counts(0, 0, 0, 0, 0);

    /** Of gathers alone. The depth is the most hops that a result made. */
    record Counts(int depth, long messages, long rootBytesIn, long rootBytesOut, long dataBytes) {}

    ModelWire(int machines, Clock clock) {
        this.clock = clock;
        sendingUntil = new long[machines];
        takingUntil = new long[machines];
        depthOf = new int[machines];
    }

    /** Since the last call. */
    Counts takeCounts() {
        Counts taken = counts;
        counts = new Counts(0, 0, 0, 0, 0);
        return taken;
    }

    @Override
    public void carry(Machine from, Machine to, Frame frame, Runnable deliver) {
        FrameCodec.Encoded encoded = FrameCodec.encode(frame);
        long bytes = 2L * Integer.BYTES + encoded.head().length + encoded.body().length;
        if (frame instanceof Frame.Result || frame instanceof Frame.Contribution) {
            count(from.index(), to.index(), frame, bytes);
        }
        long busy = FRAME_NANOS + (long) (bytes / BYTES_PER_NANO);
        long start = Math.max(clock.nanos(), sendingUntil[from.index()]);
        sendingUntil[from.index()] = start + busy;
        clock.at(start + FRAME_NANOS + HOP_NANOS, () -> {
            takingUntil[to.index()] = Math.max(clock.nanos(), takingUntil[to.index()]) + busy;
            clock.at(takingUntil[to.index()], deliver);
        });
    }

    private void count(int from, int to, Frame frame, long bytes) {
        long data = counts.dataBytes();
        if (frame instanceof Frame.Result result) {
            depthOf[to] = depthOf[from] + 1;
            data = result.data().length;
        }
        counts = new Counts(
                Math.max(counts.depth(), depthOf[to]),
                counts.messages() + 1,
                counts.rootBytesIn() + (to == 0 ? bytes : 0),
                counts.rootBytesOut() + (from == 0 ? bytes : 0),
                data);
    }
}
