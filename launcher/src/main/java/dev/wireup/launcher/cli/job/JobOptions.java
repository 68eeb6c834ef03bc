package dev.wireup.launcher.cli.job;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.launcher.cli.placement.ClusterOptions;
import dev.wireup.launcher.cli.placement.Display;
import dev.wireup.launcher.cli.placement.Layout;
import dev.wireup.launcher.cli.placement.LayoutOptions;
import dev.wireup.launcher.cli.placement.ProgramFacts;
import dev.wireup.launcher.cli.program.LibraryOptions;
import dev.wireup.launcher.cli.program.ParameterFiles;
import dev.wireup.launcher.cli.program.Section;
import dev.wireup.launcher.cli.program.Variables;
import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Recovery;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives each option its meaning. It keeps those that hold for the whole job, wherever they stood. */
public final class JobOptions {
    private static final String UNIVERSE_VARIABLE = "MPIEXEC_UNIVERSE_SIZE";
    private static final String TIMEOUT_VARIABLE = "MPIEXEC_TIMEOUT";

    private final Map<String, String> caller;
    private final Variables variables = new Variables();
    private final Map<JobSettings.Key, Setting> settings = new HashMap<>();

    private final Context context;
    private final ClusterOptions cluster;
    private final LayoutOptions layout;
    private final ParameterFiles parameterFiles = new ParameterFiles();
    private final LibraryOptions libraryOptions = new LibraryOptions();
    private final OutputOptions output = new OutputOptions();
    private final StagingOptions staging = new StagingOptions();
    private String prefix = "";
    private String pidFile = "";
    private @Nullable String universeSize;
    private @Nullable Endpoint nameserver;
    private JobSpec.@Nullable SingletonProcess singleton;

    private Setting forwarded = Setting.NONE;
    private boolean tools;
    private Setting stdin = InputRanks.FIRST;
    private boolean pmiPort;
    private boolean directModex;

    private @Nullable Duration timeout;

    public JobOptions(Context context) {
        caller = context.environment();
        this.context = context;
        layout = new LayoutOptions(context);
        cluster = new ClusterOptions(context);
    }

    public void apply(OptionUse use, Section section) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case RANKS, HOSTS, DIRECTORY, PATH, PSET, ENV, ENV_LIST, ENV_NONE, ENV_ALL -> section.apply(use);
            case GLOBAL_ENV -> section.variables().dropExport(variables.assign(use));
            case EXPORT -> export(typed, use.next(), section);
            case GLOBAL_ENV_LIST -> variables.passOnly(Values.names(use.next()));
            case GLOBAL_ENV_NONE -> variables.passOnly(List.of());
            case GLOBAL_ENV_ALL -> variables.passAll();
            case SET_ENV, UNSET_ENV, PREPEND_ENV, APPEND_ENV ->
                section.variables().edits().add(use);
            case PREFIX -> prefix = use.nextName();
            case LABEL, LABEL_PATTERN, TIMESTAMPS, MERGE, BUFFERING -> output.apply(use);
            case XML, XML_FILE, PROCESS_TABLE, EXIT_CODES -> output.apply(use);
            case STDOUT_FILES, STDERR_FILES, OUTPUT_FOLDER, OUTPUT -> output.apply(use);
            case STDIN -> stdin = new Setting(typed, use.next());
            case PRELOAD_PROGRAMS, PRELOAD_FILES, START_IN_SESSION, SESSION_ROOT -> staging.apply(use);
            case STDIN_OR_PRELOAD -> stdinOrPreload(use);
            case MODEX -> directModex = isDirect(typed, use.next());

            case UNIVERSE_SIZE -> universeSize = use.next();
            case NAMESERVER -> nameserver = Endpoint.parse(typed, use.next());
            case SINGLETON -> adopt(use);

            case MCA -> variables.assign("OMPI_MCA_" + use.nextName(), use.next());
            case PRTE_MCA -> variables.assign("PRTE_MCA_" + use.nextName(), use.next());
            case PMIX_MCA -> variables.assign("PMIX_MCA_" + use.nextName(), use.next());
            case TUNE -> parameterFiles.add(use);
            case MEMORY_KINDS -> variables.assign(LaunchSpec.MEMORY_KINDS_VARIABLE, use.nextName());
            case ERROR_HANDLER, NO_HOST_NAME -> libraryOptions.apply(use, variables);
            case TOOLS -> tools = true;
            case FORWARD_SIGNALS -> forwarded = new Setting(typed, use.nextName());
            case PMI_PORT -> pmiPort = true;
            case TIMEOUT -> timeout = Values.timeout(typed, use.next());

            case HOSTFILE, BATCH_SYSTEM, LAUNCHER, LAUNCHER_PROGRAM, LAUNCHER_ARGUMENTS -> cluster.apply(use);
            case INTERFACE, LISTEN, SECRET_FILE, TREE, TREE_CROSSOVER, NODE_TIMEOUT, JOIN_TIMEOUT -> cluster.apply(use);
            case OWN_ADDRESS -> cluster.apply(use);
            case REPORT_PID -> pidFile = use.nextName();
            case INTERNALS -> use.next();
            case ALWAYS_SO -> {}
            case CONFIG_FILE, HELP, VERSION -> throw new UsageException(typed + " cannot stand in a config file");
            default -> applySettingOrLayout(use, section);
        }
    }

    /** {@code reports} are what the hosts have said of themselves, if they have been asked. */
    public JobSpec toJob(List<Section> sections, Map<String, PartCounts> reports) throws UsageException {
        Parameters parameters = parameters(sections);
        LinkedMpi library = singleton == null
                ? ProgramFacts.libraryOf(sections, variables, context, prefix, timeout(parameters))
                : new LinkedMpi(LinkedMpi.Kind.MPICH, "");
        libraryOptions.requireSupportIn(library);
        parameters.addTuned(parameterFiles.applyTo(variables, context, library));
        Layout wantedLayout =
                layout.toLayout(parameters, library, ProgramFacts.threadsOf(sections, variables, caller), reports);
        ClusterSpec placed =
                cluster.place(sections, wantedLayout, parameters, display().isDry());
        exportAll(parameters.get(Parameter.EXPORTS));
        if (directModex) { // Under PMIx it is the library that decides what a fence carries.
            variables.assignUnlessSet("OMPI_MCA_pmix_base_async_modex", "1", caller);
            variables.assignUnlessSet("OMPI_MCA_pmix_base_collect_data", "0", caller);
        }
        JobSettings wanted = settingsOf(parameters, sections.size(), placed);
        var programs = new ArrayList<LaunchSpec.Program>();
        int size = 0;
        for (Section section : sections) {
            LaunchSpec.Program program = libraryOptions.applyTo(section.toProgram(variables, caller, prefix));
            programs.add(section.variables()
                    .edits()
                    .after(sections.get(0).variables().edits())
                    .applyTo(program, caller));
            size += program.ranks();
        }
        LaunchSpec.Protocol protocol = singleton == null ? wanted.protocol() : LaunchSpec.Protocol.PMI;
        var launch = new LaunchSpec(
                programs,
                caller,
                placed.awaitsReports() ? RangeSet.EMPTY : InputRanks.of(stdin, size),
                wantedLayout.binding(size, display().showsRanks()),
                new LaunchSpec.RankOptions(
                        protocol, pmiPort, tools, wanted.recording(output.printsExitCodes()), output.buffering()),
                wanted.grace(),
                staging.toStaging(parameters));
        return new JobSpec(
                launch,
                output.toStreams(parameters),
                placed,
                directModex,
                timeout(parameters),
                universeSize(placed),
                Optional.ofNullable(nameserver),
                Optional.ofNullable(singleton),
                wanted,
                requests(parameters));
    }

    private JobSpec.Requests requests(Parameters parameters) throws UsageException {
        return new JobSpec.Requests(
                ForwardedSignals.of(forwarded.isGiven() ? forwarded : parameters.get(Parameter.FORWARDED_SIGNALS)),
                output.printsExitCodes(),
                output.processTable());
    }

    /** Empty if the pid is not asked for. */
    public String pidFile() {
        return pidFile;
    }

    public Display display() {
        return layout.display();
    }

    /** With {@code onItsList}, the first program's hosts are the pool's, and not typed. */
    public void runInPool(boolean onItsList) {
        cluster.runInPool(onItsList);
    }

    private JobSettings settingsOf(Parameters parameters, int programs, ClusterSpec placed) throws UsageException {
        if (parameters.isOff(Parameter.END_ON_FAILURE) || parameters.isOn(Parameter.RECOVERY)) {
            settings.putIfAbsent(JobSettings.Key.KEEP_GOING, new Setting("Open MPI's parameter for recovery", "1"));
        }
        if (singleton != null) { // It cannot be started again, and its variables were meant for no launcher.
            List.of(JobSettings.Key.MAX_RESTARTS, JobSettings.Key.MIN_RANKS).forEach(key -> set(key, "", "0"));
            set(JobSettings.Key.SPARE_HOSTS, "", "");
        }
        JobSettings wanted = JobSettings.of(caller, settings).withPortsOf(variables.assigned());
        wanted.recovery().check(programs, placed);
        if (wanted.recovery().rule() == Recovery.Rule.RESTART
                || (singleton == null && settings.containsKey(JobSettings.Key.MAX_RESTARTS))) {
            variables.assign(Recovery.COUNT_VARIABLE, "0");
        }
        return wanted;
    }

    public boolean hasHostfile() {
        return cluster.hasHostfile();
    }

    public boolean hasSingleton() {
        return singleton != null;
    }

    /** A setting stands for a variable, which every way to launch reads. The options that remain are about layout. */
    private void applySettingOrLayout(OptionUse use, Section section) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case PROTOCOL -> set(JobSettings.Key.PMI, typed, use.next());
            case GRACE -> set(JobSettings.Key.GRACE, typed, use.next());
            case FENCE_TIMEOUT -> set(JobSettings.Key.FENCE_TIMEOUT, typed, use.next());
            case FENCE_WARNING -> set(JobSettings.Key.FENCE_WARNING, typed, use.next());
            case STACKS_ON_TIMEOUT -> set(JobSettings.Key.STACKS_ON_TIMEOUT, typed, "1");
            case STALL_WARNING -> set(JobSettings.Key.STALL_WARNING, typed, use.next());
            case STOP_ON_EXEC -> set(JobSettings.Key.STOP, typed, "exec");
            case STOP_IN_INIT -> set(JobSettings.Key.STOP, typed, "init");
            case VERBOSE, DEBUG -> set(JobSettings.Key.VERBOSE, typed, "1");
            case KEEP_GOING -> set(JobSettings.Key.KEEP_GOING, typed, "1");
            case KEEP_GOING_WITH_SIGNAL -> set(JobSettings.Key.KEEP_GOING, typed, Recovery.WITH_SIGNAL);
            case FAULT_TOLERANCE -> set(JobSettings.Key.WITH_FT, typed, use.next());
            case MAX_RESTARTS -> set(JobSettings.Key.MAX_RESTARTS, typed, use.next());
            case SPARE_HOSTS -> set(JobSettings.Key.SPARE_HOSTS, typed, use.nextName());
            case MIN_RANKS -> set(JobSettings.Key.MIN_RANKS, typed, use.next());
            case REPORT -> set(JobSettings.Key.REPORT, typed, use.nextName());
            case TIMELINE -> set(JobSettings.Key.TIMELINE, typed, use.nextName());
            case TRACE -> set(JobSettings.Key.TRACE_PMI, typed, "1");
            case TRACE_VALUES -> set(JobSettings.Key.TRACE_PMI, typed, "values");
            case ENCRYPT -> set(JobSettings.Key.ENCRYPT, typed, use.next());
            case PORT_RANGE -> set(JobSettings.Key.PORT_RANGE, typed, use.nextName());
            default -> layout.apply(use, section, variables);
        }
    }

    private void set(JobSettings.Key key, String typed, String value) {
        settings.put(key, new Setting(typed, value));
    }

    private void stdinOrPreload(OptionUse use) throws UsageException {
        if (use.hasNext(InputRanks::areNamedBy)) {
            stdin = new Setting(use.typed(), use.next());
        } else {
            staging.apply(use);
        }
    }

    private void adopt(OptionUse use) throws UsageException {
        int port = use.nextCount(65_535);
        use.next();
        use.next();
        singleton = new JobSpec.SingletonProcess(port, use.nextCount(Integer.MAX_VALUE));
        stdin = InputRanks.NONE;
        cluster.stayHere();
    }

    private int universeSize(ClusterSpec placed) throws UsageException {
        String text = universeSize == null ? caller.getOrDefault(UNIVERSE_VARIABLE, "") : universeSize;
        return switch (text.strip().toUpperCase(Locale.ROOT)) {
            case "", "SYSTEM" -> cluster.defaultUniverseSize(placed);
            case "INFINITE" -> -1;
            default -> Values.count(universeSize == null ? UNIVERSE_VARIABLE : "-usize", text, 1, Integer.MAX_VALUE);
        };
    }

    private void export(String typed, String operand, Section section) throws UsageException {
        String[] parts = operand.split("=", 2);
        String name = Values.nonEmpty(typed, parts[0]);
        if (parts.length == 1 && name.endsWith("*")) {
            variables.passAlso(name.substring(0, name.length() - 1));
            return;
        }
        String value = parts.length == 2 ? parts[1] : caller.get(name);
        if (value != null) {
            variables.assign(name, value);
            section.variables().export(name, value);
        }
    }

    /** Open MPI's list of {@code NAME} and {@code NAME=VALUE}, which gives way to the options. */
    private void exportAll(Setting list) throws UsageException {
        for (String item : list.value().split(";", -1)) {
            String[] parts = item.split("=", 2);
            String value = parts.length == 2 ? parts[1] : caller.get(item);
            if (value != null) {
                variables.assigned().putIfAbsent(Values.nonEmpty(list.source(), parts[0]), value);
            }
        }
    }

    /** A singleton's variables were meant for no launcher. */
    private Parameters parameters(List<Section> sections) throws UsageException {
        return new Parameters(
                ProgramFacts.assignedIn(sections, variables),
                singleton == null ? caller : Map.of(TIMEOUT_VARIABLE, caller.getOrDefault(TIMEOUT_VARIABLE, "")));
    }

    private Duration timeout(Parameters parameters) throws UsageException {
        Setting setting = parameters.get(Parameter.TIMEOUT);
        return timeout == null ? Values.timeout(setting.source(), setting.value()) : timeout;
    }

    private static boolean isDirect(String typed, String operand) throws UsageException {
        if (!operand.equalsIgnoreCase("full") && !operand.equalsIgnoreCase("direct")) {
            throw UsageException.badValue(typed, "'full' or 'direct'", operand);
        }
        return operand.equalsIgnoreCase("direct");
    }
}
