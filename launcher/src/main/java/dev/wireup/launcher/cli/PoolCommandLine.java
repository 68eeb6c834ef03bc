package dev.wireup.launcher.cli;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The command lines of {@code wireup pool}. */
final class PoolCommandLine {
    private static final String NAME = "--name";
    private static final String IDLE = "--idle-timeout";
    private static final String WARM_UP = "--warm-up";
    private static final String DEFAULT_IDLE_SECONDS = "1800";
    private static final String DEFAULT_WARM_UP_SECONDS = "20";

    private PoolCommandLine() {}

    static Command parse(List<String> arguments, Context context) throws UsageException {
        List<String> rest = arguments.stream().skip(1).toList();
        return switch (arguments.isEmpty() ? "" : arguments.get(0)) {
            case "start" -> start(rest, context);
            case "stop" -> new Command.StopPool(nameIn(new Flags("wireup pool stop").takeAll(rest, NAME)));
            case "list" -> {
                new Flags("wireup pool list").takeAll(rest);
                yield new Command.ListPools();
            }
            case "help" -> Help.usage();
            default -> throw new UsageException("wireup pool needs start, stop or list; see --help");
        };
    }

    private static Command start(List<String> arguments, Context context) throws UsageException {
        var flags = new Flags("wireup pool start");
        var hosts = new ArrayList<String>();
        var others = new ArrayList<String>();
        for (var words = new ArrayDeque<>(arguments); !words.isEmpty(); ) {
            if (flags.take(words, NAME, IDLE, WARM_UP)) {
                continue;
            } else if (!words.element().startsWith("-")) {
                throw new UsageException(
                        "a pool runs no program of its own, such as " + UsageException.quoted(words.element()));
            }
            var use = new OptionUse(words.remove(), words);
            if (!use.option().isAboutHosts()) {
                throw new UsageException(use.typed() + " is for a job; a pool takes only launcher and host options");
            }
            (use.option() == Option.HOSTS || use.option() == Option.HOSTFILE ? hosts : others)
                    .addAll(wordsOf(use, context));
        }
        String name = nameIn(flags);
        ClusterSpec cluster = CommandLine.clusterOf(
                Stream.concat(hosts.stream(), others.stream()).toList(), context);
        if (cluster.launcher() == ClusterSpec.Launcher.MANUAL) {
            throw new UsageException("a pool starts its own daemons, so it cannot have -launcher manual");
        }
        boolean hasHosts = !hosts.isEmpty() || cluster.launcher() != ClusterSpec.Launcher.NONE;
        return new Command.StartPool(
                name,
                Values.timeout(IDLE, flags.optional(IDLE, DEFAULT_IDLE_SECONDS)),
                Values.seconds(WARM_UP, flags.optional(WARM_UP, DEFAULT_WARM_UP_SECONDS)),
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

    private static String nameIn(Flags flags) throws UsageException {
        String name = flags.required(NAME);
        if (!name.matches("[\\w.-]{1,64}")) {
            throw UsageException.badValue(NAME, "up to 64 letters, digits, '.', '_' or '-'", name);
        }
        return name;
    }
}
