package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Subcommand;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.tree.link.Entropy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The command lines of {@code wireup pool}. */
final class PoolCommands {
    private static final String NAME = "--name";
    private static final String IDLE = "--idle-timeout";
    private static final String WARM_UP = "--warm-up";
    private static final String AUTOMATIC_IDLE = "WIREUP_POOL_IDLE_TIMEOUT";
    private static final String AUTOMATIC_WARM_UP = "WIREUP_POOL_WARM_UP";

    private PoolCommands() {}

    static Command parse(List<String> arguments, Context context) throws UsageException {
        List<String> rest = arguments.stream().skip(1).toList();
        return switch (arguments.isEmpty() ? "" : arguments.get(0)) {
            case "start" -> startPool(new CommandFlags(Subcommand.POOL_START), rest, context);
            case "run" -> poolForCommand(rest, context);
            // Only a front end says this, with a name alone.
            case "auto" -> poolLeftBehind(poolNameIn(new CommandFlags(Subcommand.POOL_STOP).takeAll(rest)), context);
            case "stop" -> new Command.StopPool(poolNameIn(new CommandFlags(Subcommand.POOL_STOP).takeAll(rest)));
            case "list" -> {
                new CommandFlags(Subcommand.POOL_LIST).takeAll(rest);
                yield new Command.ListPools();
            }
            case "help" -> Help.usage(List.of("pool"));
            default -> throw new UsageException("wireup pool needs run, start, stop or list; see --help");
        };
    }

    /** The front end keeps the command to itself, and leaves the {@code --} only if there is one. */
    private static Command poolForCommand(List<String> arguments, Context context) throws UsageException {
        if (!arguments.contains("--")) {
            throw new UsageException("wireup pool run needs '--' and a command, as in: wireup pool run -- ctest");
        }
        var words = new ArrayList<>(List.of(NAME, "run-" + Entropy.hex(8), IDLE, "0", WARM_UP, "2"));
        words.addAll(arguments.subList(0, arguments.indexOf("--")));
        return startPool(new CommandFlags(Subcommand.POOL_RUN), words, context);
    }

    /** The job refuses a mistake in the variables, so the pool just ends, and the next job may start another. */
    private static Command poolLeftBehind(String name, Context context) {
        try {
            return automaticPool(name, context);
        } catch (UsageException e) {
            return new Command.AutomaticPool(name, Duration.ofNanos(1), Duration.ZERO);
        }
    }

    static Command automaticPool(String name, Context context) throws UsageException {
        return new Command.AutomaticPool(
                name,
                Values.timeout(AUTOMATIC_IDLE, variableOr(AUTOMATIC_IDLE, "300", context)),
                Values.seconds(AUTOMATIC_WARM_UP, variableOr(AUTOMATIC_WARM_UP, "3", context)));
    }

    private static String variableOr(String name, String fallback, Context context) {
        String value = context.environment().getOrDefault(name, "").strip();
        return value.isEmpty() ? fallback : value;
    }

    private static Command startPool(CommandFlags flags, List<String> arguments, Context context)
            throws UsageException {
        var hosts = new ArrayList<String>();
        var others = new ArrayList<String>();
        for (var words = new ArrayDeque<>(arguments); !words.isEmpty(); ) {
            if (flags.take(words)) {
                continue;
            } else if (!words.element().startsWith("-")) {
                throw new UsageException(
                        "a pool runs no program of its own, such as " + UsageException.quoted(words.element()));
            }
            var use = new OptionUse(words.remove(), words);
            if (!Subcommand.POOL_START.takes(use.option())) {
                throw new UsageException(use.typed() + " is for a job; a pool takes only launcher and host options");
            }
            (use.option() == Option.HOSTS || use.option() == Option.HOSTFILE ? hosts : others)
                    .addAll(wordsOf(use, context));
        }
        String name = poolNameIn(flags);
        ClusterSpec cluster = CommandLine.clusterOf(
                Stream.concat(hosts.stream(), others.stream()).toList(), context);
        if (cluster.launcher() == ClusterSpec.Launcher.MANUAL) {
            throw new UsageException("a pool starts its own daemons, so it cannot have -launcher manual");
        }
        boolean hasHosts = !hosts.isEmpty() || cluster.launcher() != ClusterSpec.Launcher.NONE;
        return new Command.StartPool(
                name,
                Values.timeout(IDLE, flags.optional(IDLE, "1800")),
                Values.seconds(WARM_UP, flags.optional(WARM_UP, "20")),
                cluster,
                hasHosts ? PoolOptions.of(others, cluster) : PoolOptions.NONE);
    }

    /** Jobs will use them from other directories. */
    private static List<String> wordsOf(OptionUse use, Context context) throws UsageException {
        List<String> words = use.takeWords();
        String directory = context.environment().getOrDefault("PWD", "");
        boolean relative =
                (use.option() == Option.LAUNCHER_PROGRAM && words.get(1).indexOf('/') > 0)
                        || (use.option() == Option.SECRET_FILE && !words.get(1).startsWith("/"));
        return relative && directory.startsWith("/") ? List.of(words.get(0), directory + "/" + words.get(1)) : words;
    }

    private static String poolNameIn(CommandFlags flags) throws UsageException {
        String name = flags.required(NAME);
        if (!name.matches("[\\w.-]{1,64}")) {
            throw UsageException.badValue(NAME, "up to 64 letters, digits, '.', '_' or '-'", name);
        }
        return name;
    }
}
