package dev.wireup.launcher.cli.job;

import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.OutputFolder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives the options about the ranks' output their meaning. */
final class OutputOptions {
    private static final List<String> DIRECTIVES = List.of(
            "tag",
            "tag-detailed",
            "tag-fullname",
            "rank",
            "timestamp",
            "xml",
            "merge-stderr-to-stdout",
            "directory",
            "filename");
    private static final List<String> QUALIFIERS = List.of("copy", "nocopy", "nojobid", "raw");

    private JobSpec.Markup markup = JobSpec.Markup.NONE;
    private boolean xml;
    private boolean raw;
    private boolean uncopied;
    private boolean unnumbered;
    private boolean exitCodes;
    private String processTable = "";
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
            case XML -> xml = true;
            case XML_FILE -> {
                xml = true;
                stdoutFiles = new FilePattern(typed, use.nextName().replace("%", "%%"));
                stderrFiles = stdoutFiles;
            }
            case PROCESS_TABLE -> {
                // Open MPI 5 wants to be told where.
                processTable = use.hasNext(word -> word.matches("[-+]")) ? use.next() : "-";
                if (!processTable.matches("[-+]")) {
                    throw UsageException.badValue(typed, "'-' for stdout or '+' for stderr", processTable);
                }
            }
            case EXIT_CODES -> exitCodes = true;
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
        if (merged && stderrFiles != null && !stderrFiles.equals(stdoutFiles)) {
            throw new UsageException("stderr cannot both be merged into stdout and have files of its own");
        }
        return new JobSpec.Streams(
                labelled || parameters.isOn(Parameter.LABEL),
                stamped || parameters.isOn(Parameter.TIMESTAMPS),
                merged,
                Optional.ofNullable(stdoutFiles),
                Optional.ofNullable(stderrFiles),
                folder(named),
                Optional.ofNullable(prefix),
                xml || parameters.isOn(Parameter.XML) ? JobSpec.Markup.XML : markup,
                raw);
    }

    String processTable() {
        return processTable;
    }

    boolean printsExitCodes() {
        return exitCodes;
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

    /** One item of Open MPI 5's list, with any qualifiers after colons. Other colons are part of a file's name. */
    private void direct(String typed, String directive) throws UsageException {
        int colon = directive.lastIndexOf(':');
        if (colon >= 0 && QUALIFIERS.contains(directive.substring(colon + 1).toLowerCase(Locale.ROOT))) {
            direct(typed, directive.substring(0, colon));
            direct(typed, directive.substring(colon + 1));
            return;
        }
        String[] parts = directive.split("=", 2);
        String word = inFull(parts[0].strip().toLowerCase(Locale.ROOT));
        switch (word + (parts.length == 2 ? "=" : "")) {
            case "tag", "rank" -> labelled = true;
            case "tag-fullname" -> markup = JobSpec.Markup.FULL_NAME;
            case "tag-detailed" -> markup = JobSpec.Markup.DETAILED;
            case "xml" -> xml = true;
            case "timestamp" -> stamped = true;
            case "merge-stderr-to-stdout" -> merged = true;
            case "directory=", "filename=" -> {
                boolean flat = word.equals("filename");
                if (folder != null && folder.flat() != flat) {
                    throw new UsageException(typed + " takes dir= or file=, but not both");
                }
                folder = new OutputFolder(Values.nonEmpty(typed, parts[1]), true, true, flat);
            }
            case "raw" -> raw = true;
            case "copy", "nocopy" -> uncopied = word.equals("nocopy");
            case "nojobid" -> unnumbered = true;
            default ->
                throw UsageException.unsupported(
                        typed + " " + UsageException.quoted(directive),
                        "it takes tag, tag-detailed, tag-fullname, rank, timestamp, merge, xml, raw,"
                                + " dir=DIR, file=NAME and nocopy");
        }
    }

    /** Any start of a word will do that fits no other. */
    private static String inFull(String start) {
        List<String> fitting = Stream.concat(DIRECTIVES.stream(), QUALIFIERS.stream())
                .filter(word -> word.startsWith(start))
                .toList();
        return fitting.size() == 1 ? fitting.get(0) : start;
    }

    private Optional<OutputFolder> folder(Setting named) throws UsageException {
        OutputFolder given = folder == null && named.isGiven() ? OutputFolder.parse(named) : folder;
        if (given == null && (uncopied || unnumbered)) {
            throw new UsageException("--output " + (uncopied ? "nocopy" : "nojobid") + " needs dir=DIR or file=NAME");
        }
        return given == null
                ? Optional.empty()
                : Optional.of(new OutputFolder(
                        given.path(), given.numbered() && !unnumbered, given.copied() && !uncopied, given.flat()));
    }
}
