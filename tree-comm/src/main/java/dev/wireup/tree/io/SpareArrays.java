package dev.wireup.tree.io;

import java.util.ArrayList;
import java.util.List;

/**
 * Large payloads' arrays, to use again. A flood of new ones costs more to clear and collect than to fill. Any thread
 * may call it.
 */
public final class SpareArrays {
    /** For what links receive. Whoever is a payload's last reader may give it back. */
    public static final SpareArrays RECEIVED = new SpareArrays();

    /** A smaller array is not worth keeping. */
    public static final int MIN_BYTES = 16 << 10;

    private static final int MAX_KEPT_BYTES = 2 << 20;

    /** The newest last, since the processor's cache is likeliest to hold it. */
    private final List<byte[]> kept = new ArrayList<>();

    private int keptBytes;

    /** Of a length from {@code least} to {@code most}. It may hold anything. */
    public byte[] take(int least, int most) {
        if (least >= MIN_BYTES) {
            synchronized (this) {
                for (int i = kept.size() - 1; i >= 0; i--) {
                    if (kept.get(i).length >= least && kept.get(i).length <= most) {
                        keptBytes -= kept.get(i).length;
                        return kept.remove(i);
                    }
                }
            }
        }
        return new byte[least];
    }

    public synchronized void give(byte[] unused) {
        if (unused.length >= MIN_BYTES) {
            kept.add(unused);
            keptBytes += unused.length;
        }
        while (keptBytes > MAX_KEPT_BYTES) {
            keptBytes -= kept.remove(0).length;
        }
    }
}
