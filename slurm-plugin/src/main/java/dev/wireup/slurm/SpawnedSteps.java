package dev.wireup.slurm;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.SpawnPlanner;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.TreeJobRoot;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs each spawned step with an srun of its own, whose nodes join this job's tree. The supervisor's thread only. */
final class SpawnedSteps {
    private final JobFacts job;
    private final Map<String, String> environment;
    private final TreeJobRoot root;
    private final NodeChannel nodes;
    private final Mailbox mailbox;
    private final Map<Integer, Srun> byStep = new HashMap<>();
    private List<Occupancy.HostSlots> hosts = List.of();
    private @Nullable SpawnPlanner planner;

    private static final class Srun {
        private final Process process;
        private boolean launched;
        private boolean exited;
        private @Nullable Runnable onCleared;

        Srun(Process process) {
            this.process = process;
        }
    }

    SpawnedSteps(JobFacts job, Map<String, String> environment, TreeJobRoot root, NodeChannel nodes, Mailbox mailbox) {
        this.job = job;
        this.environment = environment;
        this.root = root;
        this.nodes = nodes;
        this.mailbox = mailbox;
    }

    /** Made at the first spawn, when the nodes have said where step 0 is. Empty if the hosts cannot be told. */
    Optional<SpawnPlanner> planner() {
        if (planner == null) {
            try {
                hosts = Allocation.hostsIn(environment);
            } catch (UsageException e) {
                return Optional.empty();
            }
            List<RankView> ranks = root.collector().snapshot(false).join().stream()
                    .flatMap(step -> step.ranks().stream())
                    .toList();
            int size = job.first().size();
            var parent = new LaunchSpec.Program(size, List.of(""), "", "", Optional.empty(), Map.of(), "");
            var first = new StepPlan(0, size, List.of(parent), Allocation.ranksByNode(ranks, hosts));
            planner = ranks.size() < size
                    ? null
                    : new SpawnPlanner(job, first, hosts, false, Allocation.FILES, host -> {});
        }
        return Optional.ofNullable(planner);
    }

    void start(StepPlan step, String ticket, Consumer<String> onRefused) throws IOException {
        if (step.ranksByNode().lastKey() >= hosts.size()) {
            throw new IOException("under srun, a spawn cannot use a host outside the allocation");
        }
        var programs = new ArrayList<LaunchSpec.Program>();
        for (LaunchSpec.Program program : step.programs()) {
            programs.add(found(program));
        }
        var builder = new ProcessBuilder(commandFor(step)).inheritIO().redirectInput(new File("/dev/null"));
        Map<String, String> variables = builder.environment();
        variables.clear();
        BatchSystem.of(environment)
                .launchEnvironment()
                .forEach((name, value) -> variables.put(ByteStrings.text(name), ByteStrings.text(value)));
        variables.keySet().removeAll(List.of("WIREUP_STARTS_DAEMONS", "SLURM_EXTERNAL_LAUNCHER"));
        // srun would read them as --nodes, which must not stand beside a list of each rank's host.
        variables.keySet().removeAll(List.of("SLURM_NNODES", "SLURM_JOB_NUM_NODES"));
        variables.put("SLURM_WIREUP_CHILD_TICKET", ticket);
        variables.put(ChildStep.VARIABLE, new ChildStep(step.number(), programs).encode());
        var srun = new Srun(builder.start());
        byStep.put(step.number(), srun);
        nodes.setHasChildren(true);
        mailbox.runAside(() -> {
            int status = srun.process.onExit().join().exitValue();
            return () -> {
                srun.exited = true;
                if (!srun.launched && srun.onCleared == null) {
                    onRefused.accept("its srun exited with status " + status);
                }
                forgetIfCleared(step, srun);
            };
        });
    }

    void onLaunched(StepPlan step) {
        Optional.ofNullable(byStep.get(step.number())).ifPresent(srun -> srun.launched = true);
    }

    /** The srun of a step that has run may still have output to write, and ends by itself. */
    void clear(StepPlan step, Runnable done) {
        Srun srun = byStep.get(step.number());
        if (srun == null) {
            done.run();
            return;
        }
        srun.onCleared = done;
        if (!srun.launched) {
            srun.process.destroy();
        }
        forgetIfCleared(step, srun);
    }

    /** An srun answers TERM by killing its step. */
    void killAll() {
        byStep.values().forEach(srun -> srun.process.destroy());
    }

    boolean areGone() {
        return byStep.values().stream().allMatch(srun -> srun.exited);
    }

    private void forgetIfCleared(StepPlan step, Srun srun) {
        if (srun.exited && srun.onCleared != null && byStep.remove(step.number()) != null) {
            srun.onCleared.run();
        }
        if (areGone()) {
            nodes.setHasChildren(false);
        }
    }

    private List<String> commandFor(StepPlan step) throws IOException {
        var hostOfRank = new String[step.size()];
        step.ranksByNode()
                .forEach((node, ranks) -> ranks.toBits().stream()
                        .forEach(rank ->
                                hostOfRank[rank] = hosts.get(node).host().name()));
        var command = new ArrayList<>(List.of(
                Path.of("/proc/" + job.id() + "/exe").toRealPath().toString(),
                "--ntasks=" + step.size(),
                "--distribution=arbitrary",
                "--nodelist=" + String.join(",", hostOfRank)));
        command.addAll(List.of("--overlap", "--overcommit", "--whole", "--mpi=none", "--quiet"));
        command.addAll(List.of("--input=none", "--export=ALL", "--kill-on-bad-exit=0", "--wait=0", "--chdir=/"));
        command.add("--job-name=wireup-spawn");
        command.addAll(ChildStep.COMMAND);
        return command;
    }

    /** Looked for here, since the failure of a task that Slurm has started would end the job. */
    private LaunchSpec.Program found(LaunchSpec.Program program) throws IOException {
        String directory = program.directoryFrom(job.directory());
        String name = program.arguments().get(0);
        if (!new File(ByteStrings.text(directory)).isDirectory()) {
            throw new IOException("cannot start in " + ByteStrings.readable(directory) + ": No such directory");
        }
        var arguments = new ArrayList<>(program.arguments());
        for (String file : SearchPath.candidates(name, program.searchPath(environment))) {
            if (SearchPath.executableAmong(directory, List.of(file)).isPresent()) {
                arguments.set(0, file.contains("/") ? file : "./" + file);
                return new LaunchSpec.Program(
                        program.ranks(), arguments, directory, "", Optional.empty(), program.assigned(), "");
            }
        }
        throw new IOException("there is no such program on " + job.host() + ", where srun runs");
    }
}
