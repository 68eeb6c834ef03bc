package dev.wireup.launcher.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.cli.Work;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.output.Capture;
import dev.wireup.launcher.output.Tap;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.process.RankCommand;
import dev.wireup.stepd.process.RankStarter;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out what each rank starts with, and starts it. */
final class RankLauncher {
    /** One digit, so that dash can redirect to it, and clear of the numbers that scripts like to take. */
    private static final int PMI_DESCRIPTOR = 8;

    /** Pipes and sockets on their way to a rank, and files that the JVM opens for a moment. */
    private static final int SPARE_DESCRIPTORS = 8;

    private final Share share;
    private final Work work;
    private final List<Integer> appnums;
    private final Caller caller;
    private final Capture capture;
    private final RankStarter starter;
    private final List<List<Integer>> cores;

    RankLauncher(Share share, Caller caller, Capture capture) throws IOException {
        this.share = share;
        this.caller = caller;
        this.capture = capture;
        work = share.work();
        appnums = work.appnumsOf(share.ranks());
        starter = new RankStarter(caller.product() + "/lib", caller.origin());
        cores = work.bindToCore() ? Cores.usable() : List.of(List.of());
        requireDescriptors();
    }

    /** Returns the pid. */
    int start(int local, TaskSetup task) throws IOException {
        Work.Program program = programOf(local);
        Map<String, String> environment = work.inheritedBy(program);
        task.applyTo(environment);
        environment.putAll(program.assigned());
        environment.putAll(task.variables());
        var descriptors = new HashMap<Integer, Integer>();
        for (int descriptor : caller.descriptorsNamedIn(program.arguments())) {
            descriptors.put(descriptor, descriptor);
        }
        var streams = new HashMap<Integer, Integer>();
        try {
            capture.connect(share.taps().get(local), streams);
            descriptors.putAll(streams);
            if (task.rank() == work.stdinRank()) {
                descriptors.put(0, caller.stdin());
            }
            if (!work.pmiPort()) {
                int number = PMI_DESCRIPTOR;
                while (descriptors.putIfAbsent(number, task.descriptor()) != null) {
                    number++;
                }
                environment.put("PMI_FD", Integer.toString(number));
            }
            String path = RankCommand.searchPathOf(environment, work.environment());
            List<Integer> cpus = cores.get(local % cores.size());
            return starter.start(
                    local,
                    new RankCommand(program.arguments(), environment, program.directory(), path, cpus, descriptors));
        } finally {
            task.closeDescriptor();
            for (int descriptor : new HashSet<>(streams.values())) {
                Descriptors.close(descriptor);
            }
        }
    }

    /** After a rank has exited: why its program never started, if so. */
    Optional<String> whyNotStarted(int local) {
        Work.Program program = programOf(local);
        return starter.whyNot(local, program.arguments().get(0), program.directory());
    }

    private Work.Program programOf(int local) {
        return work.programs().get(appnums.get(local));
    }

    /** Better refused now than half started. */
    private void requireDescriptors() throws IOException {
        int open = requireNonNull(new File("/proc/self/fd").list()).length;
        int needed = open + SPARE_DESCRIPTORS + appnums.size();
        for (List<Tap> taps : share.taps()) {
            needed += taps.size();
        }
        if (needed > caller.descriptorLimit()) {
            throw new IOException(appnums.size() + " ranks need " + needed + " open files, but the hard limit is "
                    + caller.descriptorLimit() + " (ulimit -Hn)");
        }
    }
}
