package dev.wireup.protocol;

/** A field is missing, malformed or too long, so its request gets an error reply. */
final class InvalidField extends Exception {

    InvalidField(String reason) {
        super(reason, null, false, false);
    }

    Request toRequest() {
        return new Request.Unservable(String.valueOf(getMessage()));
    }
}
