package dev.wireup.agent.step;

import org.jspecify.annotations.Nullable;

/** Bounds the memory that ranks can make an agent hold. */
public final class MemoryBudget {
    /** About what the JVM spends on a map entry and its strings. */
    private static final int ENTRY_BYTES = 160;

    private final int mebibytes;
    private final String purpose;
    private long usedBytes;

    /** A small heap, as under {@code ulimit -v}, lowers the limit: better a named limit than no memory. */
    public MemoryBudget(int mebibytes, String purpose) {
        this.mebibytes = (int) Math.min(mebibytes, (Runtime.getRuntime().maxMemory() >> 20) / 4);
        this.purpose = purpose;
    }

    /** Accounts for {@code value} taking the place of {@code old} under {@code key}. Null is no entry. */
    public void replace(String key, @Nullable String old, @Nullable String value) throws LimitExceeded {
        change(size(key, value) - size(key, old));
    }

    public void release(String key, String value) {
        usedBytes -= size(key, value);
    }

    /** Accounts for one more entry, of so many bytes of key and value. */
    public void add(int bytes) throws LimitExceeded {
        change((long) ENTRY_BYTES + bytes);
    }

    /** Accounts for an entry that grows or shrinks. */
    public void change(long bytes) throws LimitExceeded {
        if (usedBytes + bytes > (long) mebibytes << 20) {
            throw new LimitExceeded("exceeded the limit of " + mebibytes + " MiB for " + purpose);
        }
        usedBytes += bytes;
    }

    private static long size(String key, @Nullable String value) {
        return value == null ? 0 : (long) ENTRY_BYTES + key.length() + value.length();
    }
}
