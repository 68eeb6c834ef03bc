package dev.wireup.supervisor.status;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.stacks.Place;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads from a Python rank's stderr why its script has ended, which its stack no longer shows. */
final class Traceback {
    private static final Pattern CALL = Pattern.compile(" +File \"(?:.*/)?(.*)\", line (\\d+), in (.*)");
    private static final Pattern LIBRARY = Pattern.compile(" +File \"(<|.*/lib/python\\d|.*\\.pyx\"|.*\\.pxi\").*");
    private static final Pattern EXCEPTION = Pattern.compile("[\\w.]+(: .*)?");
    /** From 3.13 on, Python colours a traceback on a terminal. */
    private static final Pattern COLOUR = Pattern.compile("\\e\\[[\\d;]*m");

    private static final int MAX_EXCEPTION_CHARS = 200;

    private Traceback() {}

    /** The place at Python's exit, with the exception and the user's line that raised it, if there is one. */
    static Place addTo(Place exit, List<String> lastLines) {
        Place found = exit;
        Matcher call = null;
        for (String written : lastLines) {
            String line = COLOUR.matcher(written).replaceAll("");
            Matcher next = CALL.matcher(line);
            if (next.matches()) {
                call = call == null || !LIBRARY.matcher(line).matches() ? next : call;
            } else if (call != null && EXCEPTION.matcher(line).matches()) {
                found = new Place(
                        exit.activity(),
                        exit.call(),
                        shown(call.group(3)),
                        shown(call.group(1) + ":" + call.group(2)),
                        shown(line),
                        false,
                        "");
                call = null;
            }
        }
        return found;
    }

    private static String shown(String text) {
        return ByteStrings.readable(ByteStrings.ofText(text), MAX_EXCEPTION_CHARS);
    }
}
