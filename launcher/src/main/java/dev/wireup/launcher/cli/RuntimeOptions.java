package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Open MPI 5's {@code --runtime-options}, a list of what were options of their own in version 4. */
final class RuntimeOptions {
    private RuntimeOptions() {}

    /** The options that the list stands for. */
    static List<String> wordsOf(OptionUse use) throws UsageException {
        var words = new ArrayList<String>();
        for (String item : Values.names(use.nextName())) {
            String[] sides = item.toLowerCase(Locale.ROOT).split("=", 2);
            String name = sides[0].strip();
            if (name.equals("timeout") && sides.length == 2) {
                words.add("--timeout=" + sides[1]);
                continue;
            }
            boolean on = sides.length == 1 || Values.truth(use.typed() + " " + ByteStrings.readable(name), sides[1]);
            switch (name) {
                case "donotlaunch", "do-not-launch" -> words.addAll(on ? List.of("--do-not-launch") : List.of());
                case "show-progress",
                        "get-stack-traces",
                        "report-state-on-timeout",
                        "output-proctable",
                        "stop-on-exec",
                        "stop-in-init" -> words.addAll(on ? List.of("--" + name) : List.of());
                // Only Open MPI's own messages are folded.
                case "aggregate-help" -> {}
                default -> {
                    // Wireup always does these two, and none of the others.
                    if (on != (name.equals("error-nonzero-status") || name.equals("fwd-environment"))) {
                        throw UsageException.unsupported(
                                use.typed() + " " + UsageException.quoted(item), "leave it out");
                    }
                }
            }
        }
        return words;
    }
}
