package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.Version;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks a set-up by running small jobs as the user would, with a PMI client of our own. */
public final class Doctor {
    private static final String JOB_SECONDS = "60";
    private static final int MAX_OUTPUT_BYTES = 1 << 20;
    /** A rank has its own stack read, as {@code wireup why} would, and says only what is lacking. */
    private static final String TRY_STACK_TOOLS = """
            here=$(uname -n)
            unset DEBUGINFOD_URLS
            if ! eu-stack -q -1 -p $$ 2>&1 | grep -q '^#0'; then
                if gdb -batch -nx -p $$ -ex bt 2>&1 | grep -q '^#0'
                then echo "only gdb, which is slow, reads stacks on $here"
                else echo "neither eu-stack nor gdb reads stacks on $here"; fi
            fi
            py-spy --version >/dev/null 2>&1 || echo "py-spy is not on the PATH on $here"
            """;

    private final Caller caller;
    private final Context context;
    private final List<String> options;
    private boolean healthy = true;

    /** The failure is empty if the job succeeded, and {@code absentHost} unless that host's daemon did not start. */
    private record Outcome(int ranks, String failure, String absentHost, String words) {}

    private Doctor(Caller caller, Context context, List<String> options) {
        this.caller = caller;
        this.context = context;
        this.options = options;
    }

    /** Prints a line for each check, and returns the exit status. */
    public static int run(Command.Doctor command, Caller caller, Context context)
            throws IOException, UsageException, InterruptedException {
        if (caller.shell().directory().isEmpty()) {
            throw new IOException(UserFiles.DELETED);
        }
        var doctor = new Doctor(caller, context, new ArrayList<>(command.options()));
        var hosts = new ArrayList<>(command.words());
        String last = hosts.isEmpty() ? "" : hosts.get(hosts.size() - 1);
        boolean isProgram = last.contains("/") || (!last.isEmpty() && doctor.exists(last));
        String program = isProgram ? hosts.remove(hosts.size() - 1) : null;
        if (!hosts.isEmpty()) {
            doctor.options.addAll(List.of("-hosts", String.join(",", hosts)));
        }
        pass("Java " + Runtime.version() + " runs Wireup here, from " + System.getProperty("java.home"));
        if (doctor.probe("1") && doctor.probe("2")) {
            if (program == null) {
                doctor.checkLibpmix(false);
            } else {
                doctor.examine(program);
            }
            doctor.checkStackTools();
        }
        SlurmChecks.run(caller, Doctor::pass, doctor::fail);
        return doctor.healthy ? 0 : 1;
    }

    private boolean probe(String version) throws IOException, UsageException, InterruptedException {
        Outcome outcome = job("pmi", version);
        if (!outcome.failure().isEmpty()) {
            fail(outcome.failure(), outcome.absentHost().isEmpty() ? adviceOnRanks(version) : adviceOnHost(outcome));
            return false;
        } else if (outcome.ranks() == 0) {
            fail("no rank of the test job was heard", "leave out options that start no job, or that change its output");
            return false;
        } else if (version.equals("1")) {
            int hosts = outcome.ranks() / 2;
            pass((hosts == 1 ? "1 host is" : hosts + " hosts are") + " reachable, with Wireup " + Version.current());
        }
        pass("PMI-" + version + " works: " + outcome.ranks() + " ranks met in a fence and read each other's values");
        return true;
    }

    private String adviceOnRanks(String version) throws IOException {
        options.addAll(List.of("-wdir", "/"));
        return job("pmi", version).failure().isEmpty()
                ? "run from a directory that every host has"
                : "run a job with --trace-pmi to see how far it comes";
    }

    /** Tries what a daemon needs, one thing after the other, in the way that the daemon was to be started. */
    private String adviceOnHost(Outcome outcome) throws UsageException, InterruptedException {
        String connect = "let the hosts connect to this machine, or choose an interface with -iface";
        // Then a daemon has run, which may be that of a copy.
        if (outcome.failure().contains("cannot reach mpiexec")) {
            return connect;
        }
        String name = outcome.absentHost();
        ClusterSpec cluster = CommandLine.clusterOf(options, context);
        Host host = cluster.allHosts().stream()
                .map(Occupancy.HostSlots::host)
                .filter(each -> each.name().equals(name))
                .findAny()
                .orElse(new Host(name, ""));
        var commands = new DaemonCommands(cluster, caller, false);
        String wireup = commands.daemon().get(0);
        var needs = new LinkedHashMap<List<String>, String>();
        needs.put(
                List.of("true"),
                "make 'ssh " + name + " true' work without asking for a password or about the host's key,"
                        + " or choose another -launcher");
        needs.put(List.of("test", "-x", wireup), "install Wireup at the same path on every host");
        needs.put(
                List.of("grep", "-q", System.getProperty("wireup.build", ""), wireup),
                "install the same version of Wireup on every host");
        needs.put(
                Stream.concat(commands.daemon().stream(), Stream.of("--help")).toList(),
                "install Java 17 or newer on that host");
        for (Map.Entry<List<String>, String> need : needs.entrySet()) {
            if (!succeeds(commands.on(List.of(host), need.getKey()), cluster.joinTimeout())) {
                return need.getValue();
            }
        }
        return connect;
    }

    private boolean succeeds(List<String> command, Duration timeout) throws InterruptedException {
        try {
            Process process = start(command, ProcessBuilder.Redirect.DISCARD);
            boolean ended = process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS);
            process.destroy();
            return ended && process.exitValue() == 0;
        } catch (IOException e) {
            return false;
        }
    }

    private void examine(String program) throws IOException {
        String name = ByteStrings.readable(program);
        if (!exists(program)) {
            fail(name + " is not an executable file", "check its path and permissions");
            return;
        }
        Linkage linkage =
                ProgramFile.of(directory(), List.of(program), searchPath()).linkage();
        int option = Math.max(options.indexOf("--pmi"), options.indexOf("-pmi"));
        String protocol =
                option < 0 ? caller.environment().getOrDefault("WIREUP_PMI", "auto") : options.get(option + 1);
        boolean pmix = protocol.equalsIgnoreCase("pmix") || (protocol.equalsIgnoreCase("auto") && linkage.mayUsePmix());
        String links = name + " links " + linkage.describe();
        if (protocol.equalsIgnoreCase(linkage == Linkage.OPEN_MPI ? "pmi" : linkage == Linkage.MPICH ? "pmix" : "")) {
            fail(links + ", which cannot speak " + protocol, "leave --pmi and WIREUP_PMI out");
            return;
        }
        pass(links + ", and will be offered "
                + (!pmix ? "PMI" : protocol.equalsIgnoreCase("auto") ? "PMIx and PMI" : "PMIx"));
        if (pmix) {
            checkLibpmix(true);
        }
    }

    private void checkLibpmix(boolean isNeeded) throws IOException {
        String failure = job("pmix", "x").failure();
        String advice = "Open MPI needs libpmix on every host; other libraries do not";
        if (failure.isEmpty()) {
            pass("libpmix starts on every host");
        } else if (isNeeded) {
            fail(failure, advice);
        } else {
            note(failure, advice);
        }
    }

    private void checkStackTools() throws IOException {
        Outcome outcome = job("pmi", List.of("sh", "-c", TRY_STACK_TOOLS));
        if (outcome.words().isEmpty() && outcome.failure().isEmpty()) {
            pass("wireup why can read stacks on every host, Python's too");
        } else {
            note(
                    outcome.words().isEmpty() ? outcome.failure() : outcome.words(),
                    "for all that wireup why can show, install elfutils and py-spy, and allow ptrace");
        }
    }

    private Outcome job(String protocol, String argument) throws IOException {
        return job(protocol, List.of(caller.product() + "/lib/wireup-probe", argument));
    }

    /** Two ranks on each host. */
    private Outcome job(String protocol, List<String> program) throws IOException {
        Path report = Files.createTempFile("wireup-doctor", ".json");
        var command = new ArrayList<>(
                List.of(caller.product() + "/bin/wireup", "run", "-ppn", "2", "--timeout", JOB_SECONDS));
        command.addAll(options);
        command.addAll(List.of("--report", report.toString(), "--pmi", protocol));
        command.addAll(program);
        Process job = start(command, ProcessBuilder.Redirect.PIPE);
        List<String> lines = new String(job.getInputStream().readNBytes(MAX_OUTPUT_BYTES), UTF_8)
                .lines()
                .toList();
        Predicate<String> good = Pattern.compile("(\\[\\d+] )?ok").asMatchPredicate();
        int status = job.onExit().join().exitValue();
        String words = lines.stream()
                .filter(good.negate())
                .map(line -> line.replaceFirst("^(\\[\\d+] )?(wireup: )?", ""))
                .distinct()
                .collect(Collectors.joining("; "));
        String failure = status == 0 ? "" : words.isEmpty() ? "the job ended with status " + status : words;
        JsonElement json = JsonParser.parseString(Files.readString(report));
        Files.delete(report);
        return new Outcome((int) lines.stream().filter(good).count(), failure, absentHostIn(json), words);
    }

    /** An error of a host's that is no rank's. A job whose command line is wrong leaves the report empty. */
    private static String absentHostIn(JsonElement report) {
        return report instanceof JsonObject fields
                        && fields.get("cause") instanceof JsonObject cause
                        && cause.get("kind").getAsString().equals("error")
                        && cause.get("rank").isJsonNull()
                        && cause.get("host") instanceof JsonPrimitive host
                ? host.getAsString()
                : "";
    }

    private Process start(List<String> command, ProcessBuilder.Redirect output) throws IOException {
        var builder = new ProcessBuilder(command.stream().map(ByteStrings::text).toList());
        builder.directory(new File(ByteStrings.text(directory()))).environment().clear();
        caller.environment()
                .forEach((name, value) -> builder.environment().put(ByteStrings.text(name), ByteStrings.text(value)));
        Process process =
                builder.redirectErrorStream(true).redirectOutput(output).start();
        process.getOutputStream().close();
        return process;
    }

    private String directory() {
        return caller.shell().directory();
    }

    private boolean exists(String program) {
        return SearchPath.executableAmong(directory(), SearchPath.candidates(program, searchPath()))
                .isPresent();
    }

    private String searchPath() {
        return SearchPath.of(caller.environment(), Map.of());
    }

    private static void pass(String what) {
        System.out.println("ok      " + what);
    }

    /** For a lack that only some jobs would feel. */
    private static void note(String what, String advice) {
        System.out.println("note    " + what + "\n        " + advice);
    }

    private void fail(String what, String advice) {
        healthy = false;
        System.out.println("FAILED  " + what + "\n        to do: " + advice);
    }
}
