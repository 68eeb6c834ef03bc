package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.cli.JobSpec;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.output.Output;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.process.RankCommand;
import dev.wireup.stepd.process.RankStarter;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out what each rank starts with, and starts it. */
final class RankLauncher {
    /** One digit, so that dash can redirect to it, and clear of the numbers that scripts like to take. */
    private static final int PMI_DESCRIPTOR = 8;

    /** Pipes and sockets on their way to a rank, and files that the JVM opens for a moment. */
    private static final int SPARE_DESCRIPTORS = 8;

    private static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

    private final JobSpec job;
    private final List<Integer> appnums;
    private final Caller caller;
    private final Output output;
    private final RankStarter starter;
    private final List<List<Integer>> cores;

    RankLauncher(JobSpec job, Caller caller, Output output, String lib) throws IOException {
        this.job = job;
        this.caller = caller;
        this.output = output;
        appnums = job.appnums();
        starter = new RankStarter(lib, caller.origin());
        cores = job.bindToCore() ? Cores.usable() : List.of(List.of());
        requireDescriptors();
    }

    /** Returns the pid. */
    int start(TaskSetup task) throws IOException {
        int rank = task.rank();
        JobSpec.Program program = programOf(rank);
        Map<String, String> environment = new LinkedHashMap<>(program.inherited());
        task.applyTo(environment);
        environment.putAll(program.assigned());
        environment.putAll(task.variables());

        Map<Integer, Integer> descriptors = namedDescriptors(program);
        var streams = new HashMap<Integer, Integer>();
        try {
            output.connect(rank, streams);
            descriptors.putAll(streams);
            if (rank == job.stdinRank()) {
                descriptors.put(0, caller.stdin());
            }
            if (!job.pmiPort()) {
                int number = PMI_DESCRIPTOR;
                while (descriptors.putIfAbsent(number, task.descriptor()) != null) {
                    number++;
                }
                environment.put("PMI_FD", Integer.toString(number));
            }
            String path = environment.getOrDefault("PATH", caller.environment().getOrDefault("PATH", DEFAULT_PATH));
            List<Integer> cpus = cores.get(rank % cores.size());
            return starter.start(
                    rank,
                    new RankCommand(program.arguments(), environment, program.directory(), path, cpus, descriptors));
        } finally {
            task.closeDescriptor();
            for (int descriptor : new HashSet<>(streams.values())) {
                Descriptors.close(descriptor);
            }
        }
    }

    /** After a rank has exited: why its program never started, if so. */
    Optional<String> whyNotStarted(int rank) {
        JobSpec.Program program = programOf(rank);
        return starter.whyNot(rank, program.arguments().get(0), program.directory());
    }

    private JobSpec.Program programOf(int rank) {
        return job.programs().get(appnums.get(rank));
    }

    /** The caller's descriptors that an argument names, as the shell's {@code <(command)} does. The rest are stray. */
    private Map<Integer, Integer> namedDescriptors(JobSpec.Program program) {
        var named = new HashMap<Integer, Integer>();
        for (int descriptor : caller.descriptors()) {
            for (String argument : program.arguments()) {
                if (argument.endsWith("/dev/fd/" + descriptor) || argument.endsWith("/proc/self/fd/" + descriptor)) {
                    named.put(descriptor, descriptor);
                }
            }
        }
        return named;
    }

    /** Better refused now than half started. */
    private void requireDescriptors() throws IOException {
        int open = requireNonNull(new File("/proc/self/fd").list()).length;
        int needed = open + SPARE_DESCRIPTORS + appnums.size() + output.descriptorsNeeded();
        if (needed > caller.descriptorLimit()) {
            throw new IOException(appnums.size() + " ranks need " + needed + " open files, but the hard limit is "
                    + caller.descriptorLimit() + " (ulimit -Hn)");
        }
    }
}
