package dev.wireup.protocol;

/** A field is missing, malformed or too long, so its request gets an error reply. */
final class InvalidField extends Exception {
    private final String reason;

    InvalidField(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }

    Request toRequest() {
        return new Request.Unservable(reason);
    }
}
