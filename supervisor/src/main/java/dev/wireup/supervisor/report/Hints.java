package dev.wireup.supervisor.report;

import dev.wireup.supervisor.ending.Cause;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a failed rank's last words suggest. */
public final class Hints {
    private static final Map<String, String> BY_EVIDENCE = Map.of(
            "error while loading shared libraries",
            "a shared library is missing on that host; LD_LIBRARY_PATH, which ranks inherit, can name its folder",
            "Too many open files",
            "the descriptor limit is too low; raise ulimit -n",
            "(?i)pmi.{0,200}(\\n.{0,200}){0,2}Bad file descriptor",
            "PMI_FD was closed before the program ran, as some wrappers do; -pmi-port needs no descriptor",
            "(?i)not built with .{0,20}PMI|PMIx_Init.{0,40}(fail|error|return)|Getting"
                    + " local rank failed|No PMIx server was reachable",
            "its MPI library wants another protocol than it was offered; see --pmi, and wireup doctor PROGRAM");

    /** How a shell reports a child that a signal has killed. */
    private static final Pattern SHELLS_WORDS =
            Pattern.compile("(?m)(?:^|: +\\d+ )(Segmentation fault|Aborted|Killed|Bus error"
                    + "|Floating point exception|Illegal instruction)\\b");

    private Hints() {}

    public static Optional<String> from(Cause cause, List<String> lastLines) {
        String words = String.join("\n", lastLines);
        Matcher crash = SHELLS_WORDS.matcher(words);
        if (cause.kind().equals("no_finalize") && crash.find()) {
            return Optional.of(
                    "a program behind its wrapper seems to have died, as its stderr says \"" + crash.group(1) + "\"");
        }
        return BY_EVIDENCE.entrySet().stream()
                .filter(hint -> Pattern.compile(hint.getKey()).matcher(words).find())
                .map(Map.Entry::getValue)
                .sorted()
                .findFirst();
    }
}
