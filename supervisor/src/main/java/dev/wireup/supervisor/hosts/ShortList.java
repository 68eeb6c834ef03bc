package dev.wireup.supervisor.hosts;

import java.util.List;

/** Names hosts in a message, without letting a large job make it long. */
public final class ShortList {
    private static final int USUAL = 8;

    private ShortList() {}

    public static String of(List<String> items) {
        return of(items, USUAL);
    }

    /** As in "a, b and 3 more". */
    public static String of(List<String> items, int most) {
        int shown = Math.min(items.size(), most);
        return String.join(", ", items.subList(0, shown))
                + (shown < items.size() ? " and " + (items.size() - shown) + " more" : "");
    }
}
