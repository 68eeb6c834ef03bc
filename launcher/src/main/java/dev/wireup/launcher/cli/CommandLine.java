package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.job.JobOptions;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.placement.Display;
import dev.wireup.launcher.cli.program.Section;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.HeapLimit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The grammar of a command line: sections of options, a program and its arguments, joined by colons. It is written out
 * because each section has options of its own, and an option library's start-up would show in every launch.
 */
public final class CommandLine {
    private static final String SEE_HELP = "; see --help";
    private static final List<String> HELP = List.of("-h", "-help", "--help");

    /** Each program may have a list of its own. */
    private static final HeapLimit MAX_LISTED_HOSTS = HeapLimit.of(1 << 19, 1000);

    private final Context context;
    private final JobOptions options;
    private final Set<HostList> lists = new HashSet<>();
    private long listedHosts;
    private final UserFiles files;
    private final List<Section> sections = new ArrayList<>();
    private @Nullable Command printed;

    private CommandLine(Context context) {
        this.context = context;
        options = new JobOptions(context);
        files = context.files();
    }

    /** The arguments of {@code wireup}, starting with its command. */
    public static Command parse(List<String> arguments, Context context) throws UsageException {
        return parse(arguments, context, PoolOptions.NONE);
    }

    /** The same, with {@code WIREUP_POOL} set. */
    public static Command parse(List<String> arguments, Context context, PoolOptions pool) throws UsageException {
        String command = arguments.isEmpty() ? "" : arguments.get(0);
        List<String> rest = arguments.subList(Math.min(1, arguments.size()), arguments.size());
        if (!command.equals("run") && arguments.stream().anyMatch(HELP::contains)) {
            return Help.usage(arguments);
        }
        return switch (command) {
            case "run" -> run(rest, context, pool);
            case "pool" -> PoolCommands.parse(rest, context);
            case "daemon" -> OtherCommands.join(rest, context);
            case ClusterSpec.DAEMON_COMMAND -> new Command.Daemon(rest);
            case "nameserver" -> OtherCommands.nameserver(rest);
            case "status", "why", "stacks", "continue", "kill" -> OtherCommands.inspect(command, rest);
            case "doctor" -> OtherCommands.doctor(rest);
            case "help" -> Help.usage(rest);
            case "version", "--version", "-version", "-V" -> Help.version();
            case "" -> throw new UsageException("no command given; try 'wireup run PROGRAM'" + SEE_HELP);
            default ->
                throw new UsageException(
                        "unknown command " + UsageException.quoted(command) + "; did you mean 'wireup run'?");
        };
    }

    /** The hosts and daemons of a job that has these options. */
    public static ClusterSpec clusterOf(List<String> options, Context context) throws UsageException {
        var line = new CommandLine(context).read(options, List.of("--", "a program"));
        return line.options.toJob(line.sections, Map.of()).cluster();
    }

    private static Command run(List<String> arguments, Context given, PoolOptions pool) throws UsageException {
        if ("auto".equals(given.environment().get("WIREUP_POOL"))) {
            // The pool that this job leaves behind has nobody to tell of a mistake in its variables.
            PoolCommands.automaticPool("auto", given);
        }
        var context = new Context(
                given.environment(),
                given.host(),
                given.files().readOnce(),
                given.cores(),
                given.topology(),
                given.directory());
        return run(arguments, context, pool, Map.of());
    }

    private static Command run(
            List<String> arguments, Context context, PoolOptions pool, Map<String, PartCounts> reports)
            throws UsageException {
        Command.Placer placer = known -> (Command.Run) run(arguments, context, pool, known);
        CommandLine alone = new CommandLine(context).read(List.of(), arguments);
        if (pool.words().isEmpty() || alone.sections.isEmpty() || alone.options.hasSingleton()) {
            return alone.toCommand(reports, placer);
        } else if (alone.sections.get(0).hosts().isEmpty() && !alone.options.hasHostfile()) {
            CommandLine pooled = new CommandLine(context).read(pool.words(), arguments);
            pooled.options.runInPool(true);
            return pooled.toCommand(reports, placer);
        }
        Command command = alone.toCommand(reports, placer);
        if (!(command instanceof Command.Run run && pool.hasAll(run.job().cluster()))) {
            return command;
        }
        CommandLine pooled = new CommandLine(context).read(pool.withoutHosts(), arguments);
        pooled.options.runInPool(false);
        return pooled.toCommand(reports, placer);
    }

    private CommandLine read(List<String> defaults, List<String> arguments) throws UsageException {
        var words = new ArrayDeque<>(defaults);
        words.addAll(arguments);
        do {
            var section = new Section();
            List<String> configFiles = readSection(words, section, true);
            if (printed != null) {
                return this;
            }
            for (String path : configFiles) {
                readConfigFile(path, section);
            }
            if (configFiles.isEmpty()) {
                add(section);
            } else if (section.hasProgram()) {
                throw new UsageException("a program after -configfile needs a ':' before it");
            }
        } while (words.poll() != null);
        return this;
    }

    private Command toCommand(Map<String, PartCounts> reports, Command.Placer placer) throws UsageException {
        if (printed != null) {
            return printed;
        } else if (options.hasSingleton()) {
            var itself = new Section();
            itself.setArguments(List.of("the singleton"));
            return new Command.Run(options.toJob(List.of(itself), reports), List.of(), "", placer);
        } else if (sections.isEmpty()) {
            throw new UsageException("no program given" + SEE_HELP);
        }
        JobSpec job = options.toJob(sections, reports);
        Display display = options.display();
        return display.isDry()
                ? new Command.Print(display.mapOf(job, context))
                : new Command.Run(job, display.noticesOf(job, context), options.pidFile(), placer);
    }

    private void readConfigFile(String path, Section defaults) throws UsageException {
        int before = sections.size();
        for (ConfigFile.Line line : ConfigFile.read(files, path)) {
            var words = new ArrayDeque<>(line.words());
            try {
                do {
                    var section = new Section(defaults);
                    readSection(words, section, false);
                    add(section);
                } while (words.poll() != null);
            } catch (UsageException e) {
                throw e.at(path, line.number());
            }
        }
        if (sections.size() == before) {
            throw new UsageException(UsageException.quoted(path) + " names no program");
        }
    }

    private void add(Section section) throws UsageException {
        listedHosts += lists.add(section.hosts()) ? section.hosts().hostCount() : 0;
        if (MAX_LISTED_HOSTS.isPassedBy(listedHosts)) {
            throw new UsageException("the programs' lists have more hosts than " + MAX_LISTED_HOSTS.describeCount());
        }
        ConfigFile.requireRoomForPrograms(sections.size() + 1);
        if (section.hasProgram()) {
            sections.add(section);
        } else if (section.hasOwnOptions()) {
            throw new UsageException("no program given after its options" + SEE_HELP);
        }
    }

    /** Reads up to the next colon, and returns the config files that it met. */
    private List<String> readSection(Deque<String> words, Section section, boolean onCommandLine)
            throws UsageException {
        var configFiles = new ArrayList<String>();
        var seen = new HashSet<Option>();
        while (printed == null && !words.isEmpty() && words.element().startsWith("-")) {
            String word = words.remove();
            if (word.equals("--")) {
                break;
            }
            var use = new OptionUse(word, words);
            if (!seen.add(use.option()) && use.option() == Option.RANKS) {
                throw new UsageException(use.typed() + " is given twice for one program; is a ':' missing?");
            } else if (use.option() == Option.RUNTIME) {
                new ArrayDeque<>(RuntimeOptions.wordsOf(use))
                        .descendingIterator()
                        .forEachRemaining(words::push);
            } else if (onCommandLine && use.option() == Option.CONFIG_FILE) {
                configFiles.add(use.next());
            } else if (onCommandLine && (use.option() == Option.HELP || use.option() == Option.VERSION)) {
                printed = use.option() == Option.HELP ? Help.usage(List.of("run")) : Help.versionOfMpiexec();
            } else {
                options.apply(use, section);
            }
        }
        var arguments = new ArrayList<String>();
        while (!words.isEmpty() && !words.element().equals(":")) {
            arguments.add(words.remove());
        }
        section.setArguments(arguments);
        return configFiles;
    }
}
