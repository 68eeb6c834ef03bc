package dev.wireup.protocol;

/** The client's bytes cannot be cut into requests any more. The message continues "rank N ...". */
public final class FramingException extends Exception {
    FramingException(String message) {
        super(message);
    }
}
