package dev.wireup.supervisor.batch;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostRanges;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Slurm, where one srun starts every daemon. Every launch makes one of these, so it compiles no pattern in advance. */
public final class Slurm implements BatchSystem {
    public static final Cause CANCELLED =
            Cause.interrupt(Signal.TERM, "Slurm ended the job with SIGTERM: it was cancelled or ran out of time");

    /** Slurm signals one process after another. */
    private static final long SIGNAL_DELAY_NANOS = 200_000_000;

    private static final long POLL_NANOS = 2_000_000;
    private static final String JOB_ID = "SLURM_JOB_ID";
    private static final int MAX_NODELIST_BYTES = 100_000;

    /** srun reads these as options, which would shape, bind, redirect or move the daemons as if they were the ranks. */
    private static final String SRUN_SETTINGS = "SRUN_(CPUS_PER_TASK|INPUT|OUTPUT|ERROR)"
            + "|SLURM_(CPUS_PER_(TASK|GPU)|NTASKS_PER_\\w+|NCORES_PER_SOCKET|NSOCKETS_PER_NODE|THREADS_PER_CORE|HINT"
            + "|DISTRIBUTION|DIST_PLANESIZE|HOSTFILE|ARBITRARY_NODELIST|EXACT|EXCLUSIVE"
            + "|GPUS|GPUS_PER_(TASK|SOCKET|NODE)|TRES_PER_TASK|GRES|STEP_GRES|(CPU|MEM|GPU|TRES)_BIND\\w*"
            + "|STD(IN|OUT|ERR)MODE|LABELIO|UNBUFFEREDIO|SRUN_MULTI|BCAST\\w*|COMPRESS|SEND_LIBS)";

    /** A job that has one of these has not asked for its GPUs by the node, and its steps inherit that. */
    private static final List<String> GPU_COUNTS =
            List.of("SLURM_GPUS", "SLURM_GPUS_PER_TASK", "SLURM_GPUS_PER_SOCKET", "SLURM_NTASKS_PER_GPU");

    private static final List<String> NODE_VARIABLES = List.of(
            "SLURMD_NODENAME",
            "SLURM_NODEID",
            "SLURM_CPUS_ON_NODE",
            "SLURM_GPUS_ON_NODE",
            "SLURM_TOPOLOGY_ADDR",
            "SLURM_TOPOLOGY_ADDR_PATTERN",
            "CUDA_VISIBLE_DEVICES",
            "ROCR_VISIBLE_DEVICES",
            "GPU_DEVICE_ORDINAL",
            "ZE_AFFINITY_MASK");

    private final Map<String, String> environment;
    private boolean waitedForSignal;

    Slurm(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public String name() {
        return "Slurm";
    }

    @Override
    public boolean isDetected() {
        return isSet(JOB_ID) || isSet("SLURM_JOBID") || !nodeName().isEmpty();
    }

    @Override
    public String jobId() {
        return get(JOB_ID);
    }

    @Override
    public HostList hosts(UserFiles files) throws UsageException {
        var names = new HostList();
        String list = isSet("SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST";
        if (!isSet(list) || !(isSet(JOB_ID) || isSet("SLURM_JOBID"))) {
            return names;
        }
        HostSyntax.addList(names, list, get(list));
        // In a shell that srun started on some of the nodes, the tasks are that step's and not the job's.
        for (String variable : List.of("SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE")) {
            List<Integer> counts = HostRanges.expandCounts(variable, get(variable));
            if (counts.size() == names.entryCount()) {
                return names.withCounts(counts);
            }
        }
        throw new UsageException("neither SLURM_TASKS_PER_NODE nor SLURM_JOB_CPUS_PER_NODE has a count for each of the "
                + names.entryCount() + " hosts in " + list);
    }

    @Override
    public void requireCompleteHosts() throws UsageException {
        if (!environment.getOrDefault("SLURM_HET_SIZE", "1").equals("1")) {
            throw new UsageException("this Slurm job is heterogeneous, and only its first"
                    + " part would be used; name the hosts with -hosts");
        }
    }

    @Override
    public List<String> launchPrograms() {
        return List.of(launchProgram());
    }

    @Override
    public String launchProgram() {
        return "srun";
    }

    @Override
    public boolean startsAllAtOnce() {
        return true;
    }

    @Override
    public List<String> optionsToOutliveANode() {
        return List.of("--no-kill");
    }

    /** The task on each node may use all that the job has there, beside any other step. */
    @Override
    public List<String> launchOptions(String program, List<String> users, List<Host> hosts) {
        var options = new ArrayList<>(List.of("--nodes=" + hosts.size(), "--ntasks=" + hosts.size()));
        String names = hosts.stream().map(Host::name).collect(Collectors.joining(","));
        // An argument cannot be much longer. So many hosts are the whole allocation, or else srun's choice shows.
        if (names.length() <= MAX_NODELIST_BYTES) {
            options.add("--nodelist=" + names);
        }
        options.addAll(List.of("--ntasks-per-node=1", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none"));
        options.addAll(List.of("--input=all", "--export=ALL", "--kill-on-bad-exit=0", "--wait=0", "--job-name=wireup"));
        options.addAll(users);
        return options;
    }

    @Override
    public Map<String, String> launchEnvironment() {
        var variables = new LinkedHashMap<>(environment);
        variables.keySet().removeIf(Pattern.compile(SRUN_SETTINGS).asMatchPredicate());
        if (GPU_COUNTS.stream().anyMatch(environment::containsKey)) {
            // Slurm counts no step's GPUs by the socket, so this step gets all that the job has on each node.
            variables.put("SLURM_GPUS_PER_SOCKET", "1");
        }
        // From Slurm 23.11 on, this gives the step all that the job has.
        variables.put("SLURM_EXTERNAL_LAUNCHER", "1");
        // Keeps our SPANK plugin out of this step.
        variables.put("WIREUP_STARTS_DAEMONS", "1");
        return variables;
    }

    @Override
    public Optional<String> failedHostIn(String output) {
        Matcher failed =
                Pattern.compile("(?m)^srun: error: (\\S+): tasks? [\\d,-]+: ").matcher(output);
        return failed.find() ? Optional.of(failed.group(1)) : Optional.empty();
    }

    @Override
    public List<String> injectedOptions() {
        return List.of("--external-launcher");
    }

    @Override
    public String nodeName() {
        return get("SLURMD_NODENAME");
    }

    @Override
    public void setNodeVariables(Map<String, String> variables) {
        NODE_VARIABLES.forEach(name -> variables.compute(name, (key, launchers) -> environment.get(name)));
    }

    /** The inherited ones are those of a daemon or of the batch step, and sites pick a rank's GPU by them. */
    @Override
    public void setRankVariables(Map<String, String> variables, int rank, int localRank) {
        if (variables.containsKey(JOB_ID)) {
            variables.put("SLURM_PROCID", Integer.toString(rank));
            variables.put("SLURM_LOCALID", Integer.toString(localRank));
        }
    }

    @Override
    public boolean mayNeedToLaunch(String variable) {
        return variable.startsWith("SLURM")
                || variable.startsWith("SRUN_")
                || List.of("HOME", "USER", "TMPDIR", "JAVA_HOME", "KRB5CCNAME").contains(variable);
    }

    @Override
    public boolean signalsRanks() {
        return true;
    }

    @Override
    public Cause endedBy(Signal signal, String node) {
        return signal == Signal.TERM ? CANCELLED : BatchSystem.super.endedBy(signal, node);
    }

    /**
     * Slurm sends TERM to every process, and it stays pending in this JVM, which blocks it. Any other kind of failure
     * needs the CONT that Slurm sends as well, since the job may have outlived somebody's TERM long ago.
     */
    @Override
    public Optional<Cause> cancellation(boolean endedByTerm) {
        if (!environment.containsKey(JOB_ID) || !(endedByTerm || ProcFiles.isPending(Signal.CONT.number()))) {
            return Optional.empty();
        }
        long deadline = System.nanoTime() + (endedByTerm && !waitedForSignal ? SIGNAL_DELAY_NANOS : 0);
        waitedForSignal |= endedByTerm;
        while (!ProcFiles.isPending(Signal.TERM.number())) {
            if (System.nanoTime() - deadline >= 0) {
                return Optional.empty();
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return Optional.of(CANCELLED);
    }

    private String get(String variable) {
        return environment.getOrDefault(variable, "");
    }

    private boolean isSet(String variable) {
        return !get(variable).isBlank();
    }
}
