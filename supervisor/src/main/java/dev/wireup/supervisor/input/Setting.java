package dev.wireup.supervisor.input;

/** A value, and the option or variable that gave it, as messages name that. */
public record Setting(String source, String value) {
    public static final Setting NONE = new Setting("", "");

    public boolean isGiven() {
        return !source.isEmpty();
    }

    /** As the user wrote it. */
    public String shown() {
        return source + " " + UsageException.quoted(value);
    }
}
