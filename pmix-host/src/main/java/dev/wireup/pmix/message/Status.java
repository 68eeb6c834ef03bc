package dev.wireup.pmix.message;

/** PMIx's status codes. */
public final class Status {
    public static final int SUCCESS = 0;
    public static final int ERROR = -1;
    public static final int TIMEOUT = -24;
    public static final int UNREACHABLE = -25;
    public static final int OUT_OF_RESOURCE = -29;
    public static final int NOT_FOUND = -46;
    public static final int NOT_SUPPORTED = -47;
    public static final int DUPLICATE_KEY = -53;
    /** Done at once, so no callback follows. */
    public static final int DONE_AT_ONCE = -157;

    public static final int FAILED_TO_LAUNCH = -181;

    private Status() {}
}
