package dev.wireup.launcher.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.launcher.cli.Command;
import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.Version;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Checks a set-up by running small jobs as the user would, with a PMI client of our own. */
public final class Doctor {
    private static final int JOB_SECONDS = 60;
    private static final int MAX_OUTPUT_BYTES = 1 << 20;

    /** In order: the first whose evidence is in a failure's message is given. */
    private static final List<Map.Entry<String, String>> ADVICE = List.of(
            Map.entry("of version", "install the same version of Wireup on every host"),
            Map.entry("install Java|Java 17", "install Java 17 or newer on that host"),
            Map.entry("status 127|No such file", "install Wireup at the same path on every host"),
            Map.entry(
                    "cannot reach mpiexec",
                    "let the hosts connect to this machine, or choose an interface with -iface"),
            Map.entry("cannot change to", "run from a directory that every host has"),
            Map.entry(
                    "cannot start the daemon",
                    "make 'ssh HOST true' work without a password, or choose another -launcher"),
            Map.entry("", "run a job with --trace-pmi to see how far it comes"));

    private final Caller caller;
    private final List<String> options;
    private boolean healthy = true;

    /** The failure is empty if the job succeeded. */
    private record Outcome(int ranks, String failure) {}

    private Doctor(Caller caller, List<String> options) {
        this.caller = caller;
        this.options = options;
    }

    /** Prints a line for each check, and returns the exit status. */
    public static int run(Command.Doctor command, Caller caller) throws IOException {
        if (caller.shell().directory().isEmpty()) {
            throw new IOException(UserFiles.DELETED);
        }
        var doctor = new Doctor(caller, new ArrayList<>(command.options()));
        var hosts = new ArrayList<>(command.words());
        String last = hosts.isEmpty() ? "" : hosts.get(hosts.size() - 1);
        boolean isProgram = last.contains("/")
                || (!last.isEmpty() && Linkage.exists(doctor.directory(), doctor.candidatesFor(last)));
        String program = isProgram ? hosts.remove(hosts.size() - 1) : null;
        if (!hosts.isEmpty()) {
            doctor.options.addAll(List.of("-hosts", String.join(",", hosts)));
        }
        if (doctor.probe("1") && doctor.probe("2") && program != null) {
            doctor.examine(program);
        }
        return doctor.healthy ? 0 : 1;
    }

    private boolean probe(String version) throws IOException {
        Outcome outcome = job("--pmi", "pmi", caller.product() + "/lib/wireup-probe", version);
        String failure = outcome.failure();
        if (!failure.isEmpty()) {
            fail(
                    failure,
                    ADVICE.stream()
                            .filter(advice -> Pattern.compile(advice.getKey())
                                    .matcher(failure)
                                    .find())
                            .findFirst()
                            .orElseThrow()
                            .getValue());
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

    private void examine(String program) throws IOException {
        String name = ByteStrings.readable(program);
        if (!Linkage.exists(directory(), candidatesFor(program))) {
            fail(name + " is not an executable file", "check its path and permissions");
            return;
        }
        Linkage linkage = Linkage.of(directory(), candidatesFor(program));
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
        String failure = pmix
                ? job("--pmi", "pmix", caller.product() + "/lib/wireup-probe", "x")
                        .failure()
                : "";
        if (!failure.isEmpty()) {
            fail(failure, "Open MPI needs libpmix on every host; other libraries do not");
        } else if (pmix) {
            pass("libpmix starts on every host");
        }
    }

    /** Two ranks on each host. */
    private Outcome job(String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(
                caller.product() + "/bin/wireup", "run", "-ppn", "2", "--timeout", Integer.toString(JOB_SECONDS)));
        command.addAll(options);
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command.stream().map(ByteStrings::text).toList())
                .directory(new File(ByteStrings.text(directory())));
        builder.environment().clear();
        caller.environment()
                .forEach((name, value) -> builder.environment().put(ByteStrings.text(name), ByteStrings.text(value)));
        Process job = builder.redirectErrorStream(true).start();
        job.getOutputStream().close();
        List<String> lines = new String(job.getInputStream().readNBytes(MAX_OUTPUT_BYTES), UTF_8)
                .lines()
                .toList();
        Predicate<String> good = Pattern.compile("(\\[\\d+] )?ok").asMatchPredicate();
        int status = job.onExit().join().exitValue();
        String words = lines.stream()
                .filter(good.negate())
                .map(line -> line.replaceFirst("^wireup: ", ""))
                .distinct()
                .collect(Collectors.joining("; "));
        return new Outcome(
                (int) lines.stream().filter(good).count(),
                status == 0 ? "" : words.isEmpty() ? "the job ended with status " + status : words);
    }

    private String directory() {
        return caller.shell().directory();
    }

    private List<String> candidatesFor(String program) {
        return SearchPath.candidates(program, SearchPath.of(caller.environment(), Map.of()));
    }

    private static void pass(String what) {
        System.out.println("ok      " + what);
    }

    private void fail(String what, String advice) {
        healthy = false;
        System.out.println("FAILED  " + what + "\n        to do: " + advice);
    }
}
