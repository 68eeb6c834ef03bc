package dev.wireup.launcher.cli;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Every option, with the spellings that Hydra and Open MPI have for it. The help is made from this table. */
enum Option {
    RANKS("n np c", "N", "start N ranks of this program (default 1, or one a slot)"),
    HOSTS("hosts host H hosts-group", "A:N,B", "the hosts and their slots; ranges such as n[08-11] too"),
    DIRECTORY("wdir wd", "DIR", "start this program in DIR"),
    PATH("path", "DIRS", "look for this program in DIRS before PATH"),
    PSET("pset", "NAME", "name this program's ranks as a process set of PMIx"),
    ENV("env", "NAME VALUE", "set a variable for this program"),
    ENV_LIST("envlist", "A,B", "pass only these of your variables to this program"),
    ENV_NONE("envnone", "", "pass none of your variables to this program"),
    ENV_ALL("envall", "", "pass all of your variables to this program"),
    GLOBAL_ENV("genv", "NAME VALUE", "set a variable for every program"),
    EXPORT("x", "NAME[=VALUE]", "pass or set a variable for every program"),
    GLOBAL_ENV_LIST("genvlist", "A,B", "pass only these of your variables"),
    GLOBAL_ENV_NONE("genvnone", "", "pass none of your variables"),
    GLOBAL_ENV_ALL("genvall", "", "pass all of your variables (the default)"),
    SET_ENV("set-env", "NAME=VALUE", "set a variable; before the first program, for all"),
    UNSET_ENV("unset-env", "NAME", "do not pass this variable; NAME* is all that start so"),
    PREPEND_ENV("prepend-env", "NAME[:] VALUE", "put VALUE and the separator before a variable's value"),
    APPEND_ENV("append-env", "NAME[:] VALUE", "put the separator and VALUE after it"),
    PREFIX("prefix", "DIR", "put DIR/bin and DIR/lib first on the ranks' paths"),
    CONFIG_FILE("configfile app", "FILE", "read the programs from FILE, one a line"),
    LABEL("l prepend-rank tag-output", "", "start each line of output with [RANK]"),
    LABEL_PATTERN("prepend-pattern", "TEXT", "start each line of output with TEXT; %r is the rank"),
    TIMESTAMPS("timestamp-output prepend-timestamp", "", "start each line of output with the time"),
    MERGE("merge-stderr-to-stdout", "", "send stderr where stdout goes"),
    STDOUT_FILES("outfile-pattern outfile", "NAME", "write stdout to files; %r is the rank"),
    STDERR_FILES("errfile-pattern errfile", "NAME", "write stderr to files; %r is the rank"),
    OUTPUT_FOLDER("output-filename", "DIR", "also write each rank's streams under DIR/1/rank.N"),
    OUTPUT("output", "LIST", "any of tag, timestamp, merge, xml, raw, dir=DIR, file=NAME and nocopy"),
    XML("xml", "", "write the ranks' output as XML"),
    XML_FILE("xml-file", "FILE", "write it to FILE"),
    PROCESS_TABLE("output-proctable", "[-|+]", "print each rank's host, program and pid once all have started"),
    EXIT_CODES("print-all-exitcodes", "", "print each rank's wait status at the end"),
    BUFFERING("stream-buffering", "0|1|2", "buffer the ranks' stdout not at all, by lines, or fully"),
    STDIN("stdin", "RANKS|all|none", "the ranks that each read all of stdin (default 0)"),
    STDIN_OR_PRELOAD("s", "[RANKS]", "with ranks, as -stdin; without, as -preload-binary"),
    PRELOAD_PROGRAMS("preload-binary", "", "copy the programs to every host, and run the copies"),
    PRELOAD_FILES("preload-files", "A,B", "copy these files to the working directory on every host"),
    START_IN_SESSION("set-cwd-to-session-dir", "", "start the ranks in a temporary folder"),
    SESSION_ROOT("tmpdir", "DIR", "keep the job's temporary files in DIR on every host"),
    RANK_BY("rank-by", "POLICY", "number the ranks by slot, node, core, socket, fill or span"),
    BIND_TO("bind-to binding", "POLICY", "bind to none (the default), hwthread, core, numa, socket or gpu"),
    OLD_BIND_TO("bind-to-none bind-to-core bind-to-socket", "", "as -bind-to with that word"),
    CPUS_PER_RANK("cpus-per-proc cpus-per-rank", "N", "bind each rank to N cores, as PE=N"),
    CPU_SET("cpu-set cpu-list", "LIST", "use only these cores of each host"),
    CPU_BIND("cpu-bind", "N|list:A:B", "bind each rank to N CPUs, or to the next set of the list"),
    MEMORY("membind", "POLICY", "take memory by firsttouch, bind:NODES or interleave:NODES"),
    GPUS("gpus-per-proc", "N", "give each rank the N free GPUs that are nearest to its CPUs"),
    RANKFILE("rankfile rf", "FILE", "read each rank's host and cores from FILE"),
    RANKMAP("rankmap", "VECTOR", "deal ranks in blocks, as in (vector,(0,2,4))"),
    LIKE("like", "LAUNCHER", "take the defaults of openmpi, intel or hydra; or auto (or WIREUP_LIKE)"),
    REPORT_BINDINGS(
            "report-bindings display-map display-devel-map display-diffable-map print-rank-map prot",
            "",
            "show each rank's host, CPUs and GPUs"),
    SHOW_ALLOCATION("display-allocation display-devel-allocation", "", "show each host's slots and ranks"),
    SHOW_TOPOLOGY("display-topo", "", "show this machine's sockets and cores"),
    DISPLAY("display", "LIST", "any of map, bindings, allocation and topo"),
    DO_NOT_LAUNCH("do-not-launch", "", "print where each rank would run, and start nothing"),
    PMI_PORT("pmi-port", "", "give ranks PMI_PORT in place of PMI_FD"),
    TIMEOUT("timeout", "SECONDS", "end the job after this long (or MPIEXEC_TIMEOUT)"),
    GRACE("grace", "SECONDS", "time between TERM and KILL (default 10, or WIREUP_GRACE)"),
    FORWARD_SIGNALS("forward-signals", "LIST|none", "pass these signals on to the ranks too"),
    HOSTFILE("f hostfile machinefile machine default-hostfile", "FILE", "read the hosts from FILE, one a line"),
    RANKS_PER_NODE("ppn perhost grr", "N", "give every host N slots"),
    ROUND_ROBIN("rr", "", "as -ppn 1"),
    MOST_PER_NODE("N npernode", "N", "as -ppn, and refuse more ranks on a host"),
    ONE_PER_NODE("pernode", "", "as -N 1"),
    ADD_HOSTS("add-host", "A:N,B", "use these hosts too"),
    ADD_HOSTFILE("add-hostfile", "FILE", "use the hosts of FILE too"),
    NO_LOCAL("nolocal skip-launch-node", "", "run no rank on this machine"),
    MOST_HOSTS("max-vm-size", "N", "use only the first N hosts"),
    HOST_ORDER("order-nodes", "ascending|descending", "take the hosts in the order of their slots"),
    HWTHREAD_CPUS("use-hwthread-cpus", "", "count hardware threads for slots and for PE=N"),
    MAP_BY("map-by", "POLICY", "deal ranks by slot (the default), node, core, socket, seq or ppr:N:PART; :PE=N"),
    PER_PART("ppr", "N:PART", "as -map-by ppr:N:PART"),
    PER_SOCKET("npersocket", "N", "as -map-by ppr:N:socket"),
    OLD_MAP_BY("byslot bynode bycore bysocket", "", "as -map-by with that word"),
    LAUNCHER("launcher bootstrap", "NAME", "what starts the daemons: ssh, slurm, pbs, lsf, sge, manual or fork"),
    BATCH_SYSTEM("rmk", "slurm|pbs|lsf|sge|user", "the batch system that gives the hosts; user is none"),
    LAUNCHER_PROGRAM("launcher-exec bootstrap-exec", "PROGRAM", "run this in place of ssh or srun"),
    LAUNCHER_ARGUMENTS("bootstrap-exec-args", "WORDS", "options for ssh or srun"),
    LISTEN("listen", "HOST:PORT", "with -launcher manual: where to await \"wireup daemon\""),
    SECRET_FILE("secret-file", "FILE", "the secret, which every daemon reads from this file"),
    INTERFACE("iface", "NAME", "the interface of this machine that the daemons connect to"),
    PORT_RANGE("port-range", "A-B", "listen only on these ports (or MPIEXEC_PORT_RANGE)"),
    OWN_ADDRESS("localhost", "ADDRESS", "as -iface; with a name, every address is tried"),
    TREE("tree", "flat|kary[:K]|binomial|auto", "the shape of the daemons' tree (default auto)"),
    TREE_CROSSOVER("tree-crossover", "A,B", "auto is flat up to A nodes, k-ary up to B, then binomial"),
    MODEX("modex", "full|direct", "send every value in a fence (the default), or fetch on demand"),
    NODE_TIMEOUT("node-timeout", "SECONDS", "give up on a silent node after this long (default 30)"),
    JOIN_TIMEOUT("join-timeout", "SECONDS", "give up when no more daemons have come up for this long"),
    FENCE_TIMEOUT("fence-timeout", "SECONDS", "end the job if a fence waits this long"),
    REPORT("report", "FILE", "write how the job ended, as JSON"),
    REPORT_PID("report-pid", "FILE|-|+", "write mpiexec's pid to FILE, stdout or stderr"),
    TIMELINE("timeline", "FILE", "write each rank's start-up, for Perfetto or as a .html page"),
    FENCE_WARNING("fence-warning", "SECONDS", "name the awaited ranks after this long (default 30)"),
    STACKS_ON_TIMEOUT(
            "stacks-on-timeout get-stack-traces report-state-on-timeout",
            "",
            "say where the ranks are before a timeout ends them"),
    STALL_WARNING("stall-warning", "SECONDS", "say where the ranks are once they have been silent this long"),
    STOP_ON_EXEC("stop-on-exec", "", "hold each rank at its start, until \"wireup continue\""),
    STOP_IN_INIT("stop-in-init", "", "the same, in MPI_Init"),
    VERBOSE("v verbose", "", "tell the story of the launch: hosts, commands, daemons and times"),
    DEBUG(
            "d debug-devel debug-daemons debug-daemons-file leave-session-attached show-progress profile",
            "",
            "the same"),
    KEEP_GOING("keep-going enable-recovery", "", "report a rank that fails, and let the others run on"),
    KEEP_GOING_WITH_SIGNAL("disable-auto-cleanup", "", "the same, and send the others USR1"),
    FAULT_TOLERANCE("with-ft", "ulfm|no", "tell Open MPI 5's ranks of a death, and succeed if they do"),
    MAX_RESTARTS("max-restarts", "N", "after a failure, start all ranks again, up to N times"),
    SPARE_HOSTS("spare-hosts", "A,B", "hosts that stand in for lost ones at a restart"),
    MIN_RANKS("min-ranks", "N", "without a spare host, restart with fewer ranks, down to N"),
    TRACE("trace-pmi", "", "log each rank's requests and replies"),
    TRACE_VALUES("trace-pmi-values", "", "the same, with the values"),
    PROTOCOL("pmi", "auto|pmi|pmix|libpmi", "what the ranks are offered (default auto, or WIREUP_PMI)"),
    MCA("mca gmca omca gomca", "NAME VALUE", "set one of Open MPI's parameters"),
    PRTE_MCA("prtemca gprtemca", "NAME VALUE", "set one of PRRTE's, such as plm_ssh_args"),
    PMIX_MCA("pmixmca gpmixmca", "NAME VALUE", "set one of PMIx's"),
    TUNE("tune am", "FILES", "read Open MPI's parameters and variables from FILES"),
    MEMORY_KINDS("memory-alloc-kinds", "LIST", "ask MPI for these kinds of memory, such as cuda:device"),
    ERROR_HANDLER("initial-errhandler", "fatal|abort|return", "the error handler that Open MPI 5 starts with"),
    NO_HOST_NAME("disable-hostname-propagation", "", "give ranks no PMI_HOSTNAME"),
    TOOLS("tools", "", "let PMIx's tools, such as pps, attach"),
    UNIVERSE_SIZE("usize", "N|SYSTEM|INFINITE", "MPI_UNIVERSE_SIZE (default: the slots, or else the cores)"),
    NAMESERVER("nameserver", "HOST:PORT", "share published names through \"wireup nameserver\""),
    SINGLETON("pmi_args", "PORT INTERFACE KEY PID", "for MPI libraries: serve a program that runs already"),
    OVERSUBSCRIBE("oversubscribe", "", "lift the bounds of -N, ppr, PE and --like, and share GPUs"),
    NO_OVERSUBSCRIBE("nooversubscribe", "", "refuse more ranks than slots"),
    ALWAYS_SO(
            "allow-run-as-root noprefix disable-x disable-recovery hetero-nodes q quiet silent-abort"
                    + " do-not-resolve novm enable-hostname-propagation enable-auto-cleanup"
                    + " use-regexp fwd-mpirun-port enable-instant-on-support",
            "",
            "accepted; Wireup always behaves so"),
    INTERNALS("demux topolib personality", "NAME", "accepted; they choose among another launcher's own parts"),
    RUNTIME("runtime-options rtos", "LIST", "Open MPI 5's list, such as donotlaunch,timeout=60"),
    HELP("h help", "", "show this help"),
    VERSION("V version info", "", "show the version");

    private static final Map<String, Option> BY_NAME = new HashMap<>();

    static {
        for (Option option : values()) {
            for (String name : option.names()) {
                BY_NAME.put(name, option);
            }
        }
    }

    private final String spellings;
    private final String operands;
    private final String purpose;

    Option(String spellings, String operands, String purpose) {
        this.spellings = spellings;
        this.operands = operands;
        this.purpose = purpose;
    }

    static Optional<Option> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    /** Empty if none is near enough to have been meant. */
    static Optional<String> nearestTo(String name) {
        String wanted = name.toLowerCase(Locale.ROOT);
        LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
        return Arrays.stream(values())
                .flatMap(option -> option.names().stream())
                .min(Comparator.comparing(known -> distance.apply(wanted, known.toLowerCase(Locale.ROOT))))
                .filter(known -> distance.apply(wanted, known.toLowerCase(Locale.ROOT)) <= (wanted.length() + 2) / 3);
    }

    boolean countsRanks() {
        return switch (this) {
            case RANKS, RANKS_PER_NODE, ROUND_ROBIN, MOST_PER_NODE, ONE_PER_NODE -> true;
            case PER_PART, PER_SOCKET, CONFIG_FILE -> true;
            default -> false;
        };
    }

    /** Whether it says which daemons there are and how they start, which is all that a pool takes. */
    boolean isAboutHosts() {
        return switch (this) {
            case HOSTS, HOSTFILE, RANKS_PER_NODE, ROUND_ROBIN, MOST_PER_NODE, ONE_PER_NODE, HWTHREAD_CPUS -> true;
            case LIKE, NO_LOCAL, MOST_HOSTS, HOST_ORDER -> true;
            case MAP_BY, PER_PART, PER_SOCKET, OLD_MAP_BY, MCA, PRTE_MCA -> true;
            case BATCH_SYSTEM,
                    LAUNCHER,
                    LAUNCHER_PROGRAM,
                    LAUNCHER_ARGUMENTS,
                    LISTEN,
                    SECRET_FILE,
                    INTERFACE,
                    OWN_ADDRESS -> true;
            case PORT_RANGE, TREE, TREE_CROSSOVER, NODE_TIMEOUT, JOIN_TIMEOUT -> true;
            default -> false;
        };
    }

    List<String> names() {
        return List.of(spellings.split(" ", -1));
    }

    /** As the help shows them; empty for a flag. */
    String operands() {
        return operands;
    }

    String purpose() {
        return purpose;
    }
}
