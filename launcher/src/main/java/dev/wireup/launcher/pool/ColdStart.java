package dev.wireup.launcher.pool;

/** The pool does not run this job. The message is what {@code wireup pool list} says of it. */
final class ColdStart extends Exception {
    private final String notice;

    private ColdStart(String reason, String notice) {
        super(reason, null, false, false);
        this.notice = notice;
    }

    /** With no notice. */
    ColdStart(String reason) {
        this(reason, "");
    }

    /** For a fault of the pool's, which its user should mend. The notice continues "the pool NAME". */
    static ColdStart withNotice(String notice) {
        return new ColdStart("the pool " + notice, notice);
    }

    /** Or empty. */
    String notice() {
        return notice;
    }
}
