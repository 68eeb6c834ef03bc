package dev.wireup.supervisor.hosts;

import java.util.List;
import java.util.Locale;

/**
 * A machine as the user named it.
 *
 * @param user whom to log in as, or empty
 */
public record Host(String name, String user) {
    /** Names that differ only in letter case are one machine. */
    public String key() {
        return name.toLowerCase(Locale.ROOT);
    }

    /** Decided by name alone: a lookup may hang, and a name that resolves to us may be meant for ssh's config. */
    public boolean isThisMachine(String ownName) {
        return user.isEmpty()
                && (name.equalsIgnoreCase(ownName)
                        || ownName.toLowerCase(Locale.ROOT).startsWith(key() + ".")
                        || List.of("localhost", "127.0.0.1", "::1").contains(key()));
    }
}
