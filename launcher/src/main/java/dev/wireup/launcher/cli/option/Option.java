package dev.wireup.launcher.cli.option;

import dev.wireup.launcher.help.OptionHelp;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/**
 * Every option of {@code mpiexec}: its spellings in Hydra and Intel MPI, in Open MPI and in Wireup alone, and its
 * operands. What each means is in {@link Meanings}, which no launch loads.
 */
public enum Option {
    RANKS("-n -np", "-n -np -c", "", "N"),
    HOSTS("-hosts -host -hosts-group", "--host -H", "", "HOSTS"),
    DIRECTORY("-wdir", "--wdir --wd", "", "DIR"),
    PATH("-path", "--path", "", "DIRS"),
    PSET("", "--pset", "", "NAME"),
    ENV("-env", "", "", "NAME VALUE"),
    ENV_LIST("-envlist", "", "", "NAMES"),
    ENV_NONE("-envnone", "", "", ""),
    ENV_ALL("-envall", "", "", ""),
    GLOBAL_ENV("-genv", "", "", "NAME VALUE"),
    EXPORT("", "-x", "", "VARIABLE[=VALUE]"),
    GLOBAL_ENV_LIST("-genvlist", "", "", "NAMES"),
    GLOBAL_ENV_NONE("-genvnone", "", "", ""),
    GLOBAL_ENV_ALL("-genvall", "", "", ""),
    SET_ENV("", "--set-env", "", "NAME=VALUE"),
    UNSET_ENV("", "--unset-env", "", "VARIABLE"),
    PREPEND_ENV("", "--prepend-env", "", "VARIABLE[:] VALUE"),
    APPEND_ENV("", "--append-env", "", "VARIABLE[:] VALUE"),
    PREFIX("", "--prefix", "", "DIR"),
    CONFIG_FILE("-configfile", "--app", "", "FILE"),
    LABEL("-l -prepend-rank", "--tag-output", "", ""),
    LABEL_PATTERN("-prepend-pattern", "", "", "TEXT"),
    TIMESTAMPS("-prepend-timestamp", "--timestamp-output", "", ""),
    MERGE("", "--merge-stderr-to-stdout", "", ""),
    STDOUT_FILES("-outfile-pattern -outfile", "", "", "FILE"),
    STDERR_FILES("-errfile-pattern -errfile", "", "", "FILE"),
    OUTPUT_FOLDER("", "--output-filename", "", "DIR"),
    OUTPUT("", "--output", "", "LIST"),
    XML("", "--xml", "", ""),
    XML_FILE("", "--xml-file", "", "FILE"),
    PROCESS_TABLE("", "--output-proctable", "", "[-|+]"),
    EXIT_CODES("-print-all-exitcodes", "", "", ""),
    BUFFERING("", "--stream-buffering", "", "0|1|2"),
    STDIN("", "--stdin", "", "RANKS|all|none"),
    STDIN_OR_PRELOAD("-s", "-s", "", "[RANKS]"),
    PRELOAD_PROGRAMS("", "--preload-binary", "", ""),
    PRELOAD_FILES("", "--preload-files", "", "FILES"),
    START_IN_SESSION("", "--set-cwd-to-session-dir", "", ""),
    SESSION_ROOT("", "--tmpdir", "", "DIR"),
    RANK_BY("", "--rank-by", "", "POLICY"),
    BIND_TO("-bind-to -binding", "--bind-to", "", "POLICY"),
    OLD_BIND_TO("", "--bind-to-none --bind-to-core --bind-to-socket", "", ""),
    CPUS_PER_RANK("", "--cpus-per-proc --cpus-per-rank", "", "N"),
    CPU_SET("", "--cpu-set --cpu-list", "", "LIST"),
    CPU_BIND("-cpu-bind", "", "", "N|list:A:B"),
    MEMORY("-membind", "", "", "POLICY"),
    GPUS("-gpus-per-proc", "", "", "N"),
    RANKFILE("", "--rankfile -rf", "", "FILE"),
    RANKMAP("-rankmap", "", "", "VECTOR"),
    LIKE("", "", "--like", "LAUNCHER"),
    REPORT_BINDINGS(
            "-report-bindings -print-rank-map -prot",
            "--report-bindings --display-map --display-devel-map --display-diffable-map",
            "",
            ""),
    SHOW_ALLOCATION("", "--display-allocation --display-devel-allocation", "", ""),
    SHOW_TOPOLOGY("", "--display-topo", "", ""),
    DISPLAY("", "--display", "", "LIST"),
    DO_NOT_LAUNCH("", "--do-not-launch", "", ""),
    PMI_PORT("-pmi-port", "", "", ""),
    TIMEOUT("", "--timeout", "", "SECONDS"),
    GRACE("", "", "--grace", "SECONDS"),
    FORWARD_SIGNALS("", "--forward-signals", "", "SIGNALS|none"),
    HOSTFILE("-f -hostfile -machinefile -machine", "--hostfile --machinefile --default-hostfile", "", "FILE"),
    RANKS_PER_NODE("-ppn -perhost -grr", "", "", "N"),
    ROUND_ROBIN("-rr", "", "", ""),
    MOST_PER_NODE("", "-N --npernode", "", "N"),
    ONE_PER_NODE("", "--pernode", "", ""),
    ADD_HOSTS("", "--add-host", "", "HOSTS"),
    ADD_HOSTFILE("", "--add-hostfile", "", "FILE"),
    NO_LOCAL("-nolocal -skip-launch-node", "--nolocal", "", ""),
    MOST_HOSTS("", "--max-vm-size", "", "N"),
    HOST_ORDER("-order-nodes", "", "", "ascending|descending"),
    HWTHREAD_CPUS("", "--use-hwthread-cpus", "", ""),
    MAP_BY("-map-by", "--map-by", "", "POLICY"),
    PER_PART("", "--ppr", "", "N:PART"),
    PER_SOCKET("", "--npersocket", "", "N"),
    OLD_MAP_BY("", "--byslot --bynode --bycore --bysocket", "", ""),
    LAUNCHER("-launcher -bootstrap", "", "", "NAME"),
    BATCH_SYSTEM("-rmk", "", "", "slurm|pbs|lsf|sge|user"),
    LAUNCHER_PROGRAM("-launcher-exec -bootstrap-exec", "", "", "PROGRAM"),
    LAUNCHER_ARGUMENTS("-bootstrap-exec-args", "", "", "WORDS"),
    LISTEN("", "", "--listen", "HOST:PORT"),
    SECRET_FILE("", "", "--secret-file", "FILE"),
    INTERFACE("-iface", "", "", "INTERFACE"),
    ENCRYPT("", "", "--encrypt", "auto|always|never"),
    PORT_RANGE("", "", "--port-range", "A-B"),
    OWN_ADDRESS("-localhost", "", "", "ADDRESS"),
    TREE("", "", "--tree", "flat|kary[:K]|binomial|auto"),
    TREE_CROSSOVER("", "", "--tree-crossover", "A,B"),
    MODEX("", "", "--modex", "full|direct"),
    NODE_TIMEOUT("", "", "--node-timeout", "SECONDS"),
    JOIN_TIMEOUT("", "", "--join-timeout", "SECONDS"),
    FENCE_TIMEOUT("", "", "--fence-timeout", "SECONDS"),
    REPORT("", "", "--report", "FILE"),
    REPORT_PID("", "--report-pid", "", "FILE|-|+"),
    TIMELINE("", "", "--timeline", "FILE"),
    FENCE_WARNING("", "", "--fence-warning", "SECONDS"),
    STACKS_ON_TIMEOUT("", "--get-stack-traces --report-state-on-timeout", "--stacks-on-timeout", ""),
    STALL_WARNING("", "", "--stall-warning", "SECONDS"),
    STOP_ON_EXEC("", "--stop-on-exec", "", ""),
    STOP_IN_INIT("", "--stop-in-init", "", ""),
    VERBOSE("-v -verbose", "-v --verbose", "", ""),
    DEBUG(
            "-profile",
            "-d --debug-devel --debug-daemons --debug-daemons-file --leave-session-attached --show-progress",
            "",
            ""),
    KEEP_GOING("", "--enable-recovery", "--keep-going", ""),
    KEEP_GOING_WITH_SIGNAL("-disable-auto-cleanup", "", "", ""),
    FAULT_TOLERANCE("", "--with-ft", "", "ulfm|no"),
    MAX_RESTARTS("", "--max-restarts", "", "N"),
    SPARE_HOSTS("", "", "--spare-hosts", "HOSTS"),
    MIN_RANKS("", "", "--min-ranks", "N"),
    TRACE("", "", "--trace-pmi", ""),
    TRACE_VALUES("", "", "--trace-pmi-values", ""),
    PROTOCOL("", "", "--pmi", "auto|pmi|pmix|libpmi"),
    MCA("", "--mca --gmca --omca --gomca", "", "NAME VALUE"),
    PRTE_MCA("", "--prtemca --gprtemca", "", "NAME VALUE"),
    PMIX_MCA("", "--pmixmca --gpmixmca", "", "NAME VALUE"),
    TUNE("-tune", "--tune --am", "", "FILES"),
    MEMORY_KINDS("-memory-alloc-kinds", "", "", "LIST"),
    ERROR_HANDLER("", "--initial-errhandler", "", "fatal|abort|return"),
    NO_HOST_NAME("-disable-hostname-propagation", "", "", ""),
    TOOLS("", "", "--tools", ""),
    UNIVERSE_SIZE("-usize", "", "", "N|SYSTEM|INFINITE"),
    NAMESERVER("-nameserver", "", "", "HOST:PORT"),
    SINGLETON("-pmi_args", "", "", "PORT INTERFACE KEY PID"),
    OVERSUBSCRIBE("", "--oversubscribe", "", ""),
    NO_OVERSUBSCRIBE("", "--nooversubscribe", "", ""),
    ALWAYS_SO(
            "-disable-x -enable-hostname-propagation -enable-auto-cleanup -silent-abort",
            "--allow-run-as-root --noprefix --disable-recovery --hetero-nodes -q --quiet --do-not-resolve"
                    + " --novm --use-regexp --fwd-mpirun-port --enable-instant-on-support",
            "",
            ""),
    INTERNALS("-demux -topolib", "--personality", "", "NAME"),
    RUNTIME("", "--runtime-options --rtos", "", "LIST"),
    HELP("-h -help", "-h --help", "", ""),
    VERSION("-version -info", "-V --version", "", "");

    private static final Map<String, Option> BY_NAME = new HashMap<>();

    static {
        for (Option option : values()) {
            option.register(option.hydra);
            option.register(option.openMpi);
            option.register(option.own);
        }
    }

    private final String hydra;
    private final String openMpi;
    private final String own;
    private final String operands;

    Option(String hydra, String openMpi, String own, String operands) {
        this.hydra = hydra;
        this.openMpi = openMpi;
        this.own = own;
        this.operands = operands;
    }

    private void register(String spellings) {
        for (int start = 0; start < spellings.length(); ) {
            int space = spellings.indexOf(' ', start);
            int end = space < 0 ? spellings.length() : space;
            BY_NAME.put(spellings.substring(start + (spellings.charAt(start + 1) == '-' ? 2 : 1), end), this);
            start = end + 1;
        }
    }

    public static Optional<Option> named(String name) {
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
            case ENCRYPT, PORT_RANGE, TREE, TREE_CROSSOVER, NODE_TIMEOUT, JOIN_TIMEOUT -> true;
            default -> false;
        };
    }

    List<String> names() {
        return describe("").names();
    }

    /** For the help, the manual pages and completion. */
    public OptionHelp describe(String meaning) {
        return new OptionHelp(hydra, openMpi, own, operands, meaning, List.of());
    }

    /** As the help shows them; empty for a flag. */
    public String operands() {
        return operands;
    }
}
