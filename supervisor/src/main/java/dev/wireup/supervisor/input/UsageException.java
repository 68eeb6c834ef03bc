package dev.wireup.supervisor.input;

import dev.wireup.protocol.ByteStrings;

/** The command line cannot be obeyed. The message names the cause. */
public final class UsageException extends Exception {
    public UsageException(String message) {
        super(message);
    }

    public static UsageException badValue(String option, String wanted, String value) {
        return new UsageException(option + " needs " + wanted + ", not " + quoted(value));
    }

    /** For what another launcher would obey. */
    public static UsageException unsupported(String what, String advice) {
        return new UsageException(what + " is not supported; " + advice);
    }

    public static String quoted(String bytes) {
        return "'" + ByteStrings.readable(bytes) + "'";
    }

    /** The same cause, at a line of a file. */
    public UsageException at(String path, int line) {
        return new UsageException(ByteStrings.readable(path) + ":" + line + ": " + getMessage());
    }
}
