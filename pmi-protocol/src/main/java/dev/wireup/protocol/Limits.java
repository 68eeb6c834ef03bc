package dev.wireup.protocol;

/** What a client may send. The manual lists each of these. */
public final class Limits {
    /** MPICH 4 derives its value size from this and {@link #KEY_BYTES}, and fails if either is higher. */
    public static final int KVS_NAME_BYTES = 256;

    public static final int KEY_BYTES = 64;

    /** Enough for a UCX address in one value, which saves MPICH 5 nine round trips per node. */
    public static final int VALUE_BYTES = 16_384;

    public static final int SERVICE_NAME_BYTES = 1024;

    /** One PMI-1 line or spawn block, or one PMI-2 body. */
    public static final int REQUEST_BYTES = 262_144;

    /** MPICH 4 corrupts its heap on a longer {@code PMI_process_mapping}. */
    public static final int MAPPING_BYTES = 673;

    /** Intel MPI does so on a longer one than this. */
    public static final int INTEL_MAPPING_BYTES = 3745;

    /** All that libpmi2's buffer for a value holds. */
    public static final int PMI_2_MAPPING_BYTES = 1023;

    private Limits() {}
}
