package dev.wireup.cluster.start;

import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The command lines that start daemons. They hold nothing of the job, which reaches a daemon through the tree. */
public final class DaemonCommands {
    /** srun reads these as options, which would shape, bind, redirect or move the daemons as if they were the ranks. */
    private static final Pattern SRUN_SETTINGS = Pattern.compile("SRUN_(CPUS_PER_TASK|INPUT|OUTPUT|ERROR)"
            + "|SLURM_(CPUS_PER_(TASK|GPU)|NTASKS_PER_\\w+|NCORES_PER_SOCKET|NSOCKETS_PER_NODE|THREADS_PER_CORE|HINT"
            + "|DISTRIBUTION|DIST_PLANESIZE|HOSTFILE|ARBITRARY_NODELIST|EXACT|EXCLUSIVE"
            + "|GPUS|GPUS_PER_(TASK|SOCKET|NODE)|TRES_PER_TASK|GRES|STEP_GRES|(CPU|MEM|GPU|TRES)_BIND\\w*"
            + "|STD(IN|OUT|ERR)MODE|LABELIO|UNBUFFEREDIO|SRUN_MULTI|BCAST\\w*|COMPRESS|SEND_LIBS)");

    /** A job that has one of these has not asked for its GPUs by the node, and its steps inherit that. */
    private static final List<String> GPU_COUNTS =
            List.of("SLURM_GPUS", "SLURM_GPUS_PER_TASK", "SLURM_GPUS_PER_SOCKET", "SLURM_NTASKS_PER_GPU");

    /**
     * Whatever the user's configuration says, ssh must run our command, pass our input on, stay in the foreground and
     * ask nothing. An older ssh lacks some of these settings.
     */
    private static final List<String> SSH_SETTINGS = List.of(
            "-x",
            "-T",
            "-oBatchMode=yes",
            "-oControlMaster=no",
            "-oIgnoreUnknown=*",
            "-oRemoteCommand=none",
            "-oSessionType=default",
            "-oStdinNull=no",
            "-oForkAfterAuthentication=no");

    private static final Pattern SSH_FORWARDING =
            Pattern.compile("(?i:.*(Local|Remote|Dynamic)Forward.*)|-[46AaCfGgKkMNnqsTtVvXxYy]*[LRD].*");

    private static final int MAX_NODELIST_BYTES = 100_000;

    private final ClusterSpec cluster;
    private final Caller caller;

    public DaemonCommands(ClusterSpec cluster, Caller caller) {
        this.cluster = cluster;
        this.caller = caller;
    }

    /** Wireup is expected at the same path on every host. So is Java, and if it is not there the usual search holds. */
    public List<String> daemon(boolean ofPool, DaemonJoinInfo joinInfo) {
        String java = ByteStrings.ofText(System.getProperty("java.home") + "/bin/java");
        var command = new ArrayList<>(List.of(caller.product() + "/bin/wireup", ClusterSpec.DAEMON_COMMAND, java));
        if (ofPool) {
            command.add("pool");
        }
        if (cluster.secret().isPresent()) {
            SharedSecret secret = cluster.secret().get();
            command.addAll(joinInfo.asArguments(secret, absolute(secret.file())));
        }
        return command;
    }

    public List<String> ssh(Host host, List<String> daemon) {
        String program = program();
        var command = new ArrayList<>(List.of(program));
        // ssh keeps the first value of a setting, so the user's come first.
        command.addAll(cluster.launcherProgram().arguments());
        // Any other program gets none of ours, since the host and the command are all that a stand-in must understand.
        if (program.equals("ssh") || program.endsWith("/ssh")) {
            command.addAll(SSH_SETTINGS);
            // A configured forwarding fails from the second login on, whose port is taken. This would clear a typed one
            // too.
            if (cluster.launcherProgram().arguments().stream().noneMatch(SSH_FORWARDING.asMatchPredicate())) {
                command.add("-oClearAllForwardings=yes");
            }
        }
        command.add(host.user().isEmpty() ? host.name() : host.user() + "@" + host.name());
        daemon.forEach(word -> command.add(quoted(word)));
        return command;
    }

    /** One task on each node, which may use all that the job has there, beside any other step. */
    public List<String> srun(List<Host> hosts, List<String> daemon) {
        int count = hosts.size();
        var command = new ArrayList<>(List.of(program(), "--nodes=" + count, "--ntasks=" + count));
        String names = hosts.stream().map(Host::name).collect(Collectors.joining(","));
        // An argument cannot be much longer.
        // So many hosts are all that the allocation has, or else srun's choice shows.
        if (names.length() <= MAX_NODELIST_BYTES) {
            command.add("--nodelist=" + names);
        }
        command.addAll(List.of("--ntasks-per-node=1", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none"));
        command.addAll(List.of("--input=all", "--export=ALL", "--kill-on-bad-exit=0", "--wait=0", "--job-name=wireup"));

        command.addAll(cluster.launcherProgram().arguments());
        command.addAll(daemon);
        return command;
    }

    public Map<String, String> srunEnvironment() {
        var environment = new LinkedHashMap<>(caller.environment());
        environment.keySet().removeIf(name -> SRUN_SETTINGS.matcher(name).matches());
        if (GPU_COUNTS.stream().anyMatch(caller.environment()::containsKey)) {
            // Slurm counts no step's GPUs by the socket, so this step gets all that the job has on each node.
            environment.put("SLURM_GPUS_PER_SOCKET", "1");
        }
        // From Slurm 23.11 on, this gives the step all that the job has.
        environment.put("SLURM_EXTERNAL_LAUNCHER", "1");
        // Keeps our SPANK plugin out of this step.
        environment.put("WIREUP_STARTS_DAEMONS", "1");
        return environment;
    }

    /** Absolute if it is a path, since other nodes run it too. */
    private String program() {
        String program = cluster.launcherProgram().program();
        return program.contains("/") ? absolute(program) : program;
    }

    private String absolute(String path) {
        String directory = caller.shell().directory();
        return path.startsWith("/") || directory.isEmpty() ? path : directory + "/" + path;
    }

    /** As one word for sh, csh and fish, which agree only outside quotes on what a backslash does. */
    static String quoted(String word) {
        return word.matches("[\\w/.,:+-]+") ? word : "'" + word.replaceAll("['!\\\\]", "'\\\\$0'") + "'";
    }
}
