package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Subcommand;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The command lines of {@code wireup} other than {@code run} and {@code pool}. */
final class OtherCommands {
    private OtherCommands() {}

    static Command nameserver(List<String> arguments) throws UsageException {
        if (arguments.size() > 1) {
            throw new UsageException("wireup nameserver takes one HOST:PORT at most");
        }
        return new Command.Nameserver(
                Endpoint.parse("wireup nameserver", arguments.isEmpty() ? "127.0.0.1:0" : arguments.get(0)));
    }

    static Command inspect(String name, List<String> arguments) throws UsageException {
        var flags = new CommandFlags(Subcommand.valueOf(name.toUpperCase(Locale.ROOT)));
        List<String> words = flags.takeOptions(arguments);
        String question = (flags.has("--all") ? "all " : "") + (flags.has("--full") ? "full " : "") + name;
        if (flags.has("--json")) {
            question = name.equals("status") ? "json" : name + " json";
        }
        if (words.size() > 1 || (words.isEmpty() && !name.equals("status"))) {
            throw new UsageException("wireup " + name + " takes one JOB, which wireup status lists");
        }
        return new Command.Inspect(question, words.isEmpty() ? Optional.empty() : Optional.of(jobId(words.get(0))));
    }

    private static String jobId(String typed) throws UsageException {
        String[] parts = typed.split("\\.", 2);
        int job = Values.count("JOB", parts[0], 1, Integer.MAX_VALUE);
        return job
                + (parts.length == 1 ? "" : "." + Values.count("the step in JOB.STEP", parts[1], 0, Integer.MAX_VALUE));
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
            if (!Subcommand.DOCTOR.takes(use.option())) {
                throw new UsageException("wireup doctor runs two ranks on each host, so it takes no " + use.typed());
            }
            options.addAll(use.takeWords());
        }
        return new Command.Doctor(options, others);
    }

    static Command join(List<String> arguments, Context context) throws UsageException {
        CommandFlags flags = new CommandFlags(Subcommand.DAEMON).takeAll(arguments);
        return new Command.Join(
                Endpoint.parseFixed("--join", flags.required("--join")),
                SharedSecret.read(context.files(), flags.required("--secret-file")),
                Values.nonEmpty(
                        "--name", flags.optional("--name", context.host()).strip()),
                Values.seconds("--join-timeout", flags.optional("--join-timeout", "600")));
    }
}
