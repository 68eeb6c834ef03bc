package dev.wireup.launcher.cli;

import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The command lines of {@code wireup} other than {@code run}. */
final class OtherCommands {
    private static final Set<Option> RANK_COUNTS = EnumSet.of(
            Option.RANKS,
            Option.RANKS_PER_NODE,
            Option.ROUND_ROBIN,
            Option.MOST_PER_NODE,
            Option.ONE_PER_NODE,
            Option.PER_PART,
            Option.PER_SOCKET,
            Option.CONFIG_FILE);

    private OtherCommands() {}

    static Command nameserver(List<String> arguments) throws UsageException {
        if (arguments.size() > 1) {
            throw new UsageException("wireup nameserver takes one HOST:PORT at most");
        }
        return new Command.Nameserver(
                Endpoint.parse("wireup nameserver", arguments.isEmpty() ? "127.0.0.1:0" : arguments.get(0)));
    }

    static Command inspect(String name, List<String> arguments) throws UsageException {
        var words = new ArrayList<>(arguments);
        String question = name;
        if (name.equals("status") && words.remove("--json")) {
            question = "json";
        } else if (name.equals("stacks") && words.remove("--all")) {
            question = "all stacks";
        }
        if (words.size() > 1 || (words.isEmpty() && !name.equals("status"))) {
            throw new UsageException("wireup " + name + " takes one JOB, which wireup status lists");
        }
        return new Command.Inspect(
                question,
                words.isEmpty()
                        ? Optional.empty()
                        : Optional.of((long) Values.count("JOB", words.get(0), 1, Integer.MAX_VALUE)));
    }

    static Command doctor(List<String> arguments) throws UsageException {
        var words = new ArrayDeque<>(arguments);
        var options = new ArrayList<String>();
        var others = new ArrayList<String>();
        while (!words.isEmpty()) {
            String word = words.remove();
            if (!word.startsWith("-")) {
                others.add(word);
                continue;
            }
            var use = new OptionUse(word, words);
            if (RANK_COUNTS.contains(use.option())) {
                throw new UsageException("wireup doctor runs two ranks on each host, so it takes no " + use.typed());
            }
            options.addAll(use.takeWords());
        }
        return new Command.Doctor(options, others);
    }

    static Command join(List<String> arguments, Context context) throws UsageException {
        Flags flags =
                new Flags("wireup daemon").takeAll(arguments, "--join", "--secret-file", "--name", "--join-timeout");
        return new Command.Join(
                Endpoint.parseFixed("--join", flags.required("--join")),
                SharedSecret.read(context.files(), flags.required("--secret-file")),
                Values.nonEmpty(
                        "--name", flags.optional("--name", context.host()).strip()),
                Values.seconds("--join-timeout", flags.optional("--join-timeout", "600")));
    }
}
