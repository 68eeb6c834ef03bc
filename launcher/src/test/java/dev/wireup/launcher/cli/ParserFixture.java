package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Reads command lines on a made-up machine of two sockets. Variables may stand before the options, as in a shell. */
abstract class ParserFixture {
    @TempDir
    static Path folder;

    Topology topology = Machines.within(folder.resolve("plain"), "0-7");
    String file = "";
    UserFiles files = (path, limit) -> file;

    @BeforeAll
    static void makeMachines() throws IOException {
        Machines.plain(folder.resolve("plain"));
        Machines.threaded(folder.resolve("threaded"));
        Machines.interleaved(folder.resolve("interleaved"));
    }

    JobSpec job(String line) throws UsageException {
        return ((Command.Run) command(line)).job();
    }

    Command command(String line) throws UsageException {
        var words = new ArrayList<>(Values.words("the test", line));
        Map<String, String> environment = new HashMap<>();
        while (words.get(0).matches("\\w+=.*")) {
            String[] variable = words.remove(0).split("=", 2);
            environment.put(variable[0], variable[1]);
        }
        words.add(0, "run");
        return CommandLine.parse(words, new Context(environment, "here", files, 8, topology));
    }

    /** The job, once any hosts that it asks have reported to be like this machine. */
    JobSpec placed(String line) throws UsageException {
        var run = (Command.Run) command(line);
        if (!run.job().cluster().awaitsReports()) {
            return run.job();
        }
        var reports = new HashMap<String, PartCounts>();
        for (Placement.Node node : run.job().cluster().nodes()) {
            reports.put(node.host().key(), countsOf(topology));
        }
        return run.placer().place(reports).job();
    }

    static PartCounts countsOf(Topology machine) {
        try {
            return PartCounts.of(machine);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** For the ranks of the first host, beside these steps. */
    Binder binder(String line, Binder... running) throws UsageException, IOException {
        JobSpec job = placed(line);
        RangeSet ranks = job.cluster().nodes().get(0).ranks();
        return new Binder(
                job.launch().binding(),
                new Binder.Site(topology, files, List.of(running)),
                ranks,
                () -> job.launch().environmentsOf(ranks));
    }

    /** Each host with its ranks. */
    String layout(String line) throws UsageException {
        return placed(line).cluster().nodes().stream()
                .filter(node -> !node.ranks().isEmpty())
                .map(node -> node.host().name() + "=" + node.ranks())
                .collect(Collectors.joining(" "));
    }

    /** The CPUs of each rank of the first host, with a dash for one that is unbound. */
    String cpus(String line) throws UsageException, IOException {
        int ranks = placed(line).cluster().nodes().get(0).ranks().size();
        Binder binder = binder(line);
        var cpus = new StringJoiner(" ");
        for (int local = 0; local < ranks; local++) {
            cpus.add(
                    binder.cpusOf(local).isEmpty()
                            ? "-"
                            : RangeSet.of(binder.cpusOf(local)).toString());
        }
        return cpus.toString();
    }

    /** The program that would start daemons, and its options. */
    String launcher(String line) throws UsageException {
        ClusterSpec cluster = job(line).cluster();
        ClusterSpec.LauncherCommand command = cluster.launcherProgram();
        return cluster.launcher() + " " + command.program() + " " + command.arguments();
    }
}
