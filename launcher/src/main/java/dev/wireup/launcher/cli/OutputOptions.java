package dev.wireup.launcher.cli;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.OutputFolder;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives the options about the ranks' output their meaning. */
final class OutputOptions {
    private boolean labelled;
    private boolean stamped;
    private boolean merged;
    private @Nullable FilePattern prefix;
    private @Nullable FilePattern stdoutFiles;
    private @Nullable FilePattern stderrFiles;
    private @Nullable OutputFolder folder;

    private LaunchSpec.Buffering buffering = LaunchSpec.Buffering.AUTO;

    void apply(OptionUse use) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case LABEL -> labelled = true;
            case LABEL_PATTERN -> {
                String pattern = use.next();
                prefix = pattern.isEmpty() ? null : new FilePattern(typed, pattern);
            }
            case TIMESTAMPS -> stamped = true;
            case MERGE -> merged = true;
            case STDOUT_FILES -> stdoutFiles = new FilePattern(typed, use.nextName());
            case STDERR_FILES -> stderrFiles = new FilePattern(typed, use.nextName());
            case OUTPUT_FOLDER -> folder = OutputFolder.parse(new Setting(typed, use.next()));
            case BUFFERING -> buffering = buffering(typed, use.next());
            case OUTPUT -> {
                for (String directive : use.next().split(",", -1)) {
                    direct(typed, directive);
                }
            }
            default -> throw new IllegalArgumentException(typed + " is not about output");
        }
    }

    JobSpec.Streams toStreams(Parameters parameters) throws UsageException {
        Setting named = parameters.get(Parameter.OUTPUT_FOLDER);
        if (merged && stderrFiles != null) {
            throw new UsageException("stderr cannot both be merged into stdout and have files of its own");
        }
        return new JobSpec.Streams(
                labelled || parameters.isOn(Parameter.LABEL),
                stamped || parameters.isOn(Parameter.TIMESTAMPS),
                merged,
                Optional.ofNullable(stdoutFiles),
                Optional.ofNullable(stderrFiles),
                Optional.ofNullable(folder == null && named.isGiven() ? OutputFolder.parse(named) : folder),
                Optional.ofNullable(prefix));
    }

    LaunchSpec.Buffering buffering() {
        return buffering;
    }

    /** The numbers are Open MPI's. */
    private static LaunchSpec.Buffering buffering(String typed, String operand) throws UsageException {
        return switch (operand.strip().toLowerCase(Locale.ROOT)) {
            case "0", "none", "unbuffered" -> LaunchSpec.Buffering.NONE;
            case "1", "line" -> LaunchSpec.Buffering.LINE;
            case "2", "full" -> LaunchSpec.Buffering.FULL;
            default -> throw UsageException.badValue(typed, "0 (none), 1 (line) or 2 (full)", operand);
        };
    }

    /** One item of Open MPI 5's list. */
    private void direct(String typed, String directive) throws UsageException {
        String[] parts = directive.split("=", 2);
        switch (parts[0].toLowerCase(Locale.ROOT) + (parts.length == 2 ? "=" : "")) {
            case "tag", "rank" -> labelled = true;
            case "timestamp" -> stamped = true;
            case "merge", "merge-stderr-to-stdout" -> merged = true;
            case "dir=", "directory=" -> folder = OutputFolder.parse(new Setting(typed, parts[1]));
            default ->
                throw UsageException.unsupported(
                        typed + " " + UsageException.quoted(directive),
                        "it takes tag, timestamp, merge and dir=DIR, and -outfile-pattern names files");
        }
    }
}
