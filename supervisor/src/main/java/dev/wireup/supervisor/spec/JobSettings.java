package dev.wireup.supervisor.spec;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.report.RecordFiles;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What the user can ask of a job in every way to launch it.
 *
 * @param fenceTimeout zero for never, as is {@code fenceWarning}
 * @param ports where Wireup may listen for other machines
 * @param portsByOption whether an option gave them, so that no variable can
 */
public record JobSettings(
        LaunchSpec.Protocol protocol,
        Duration grace,
        Duration fenceTimeout,
        Duration fenceWarning,
        boolean stacksOnTimeout,
        RecordFiles files,
        Recording.Trace trace,
        Debugging debugging,
        Recovery recovery,
        Encryption encryption,
        PortRange ports,
        boolean portsByOption) {
    /** A setting, and the value that it has by default. */
    public enum Key {
        PMI("auto"),
        GRACE("10"),
        FENCE_TIMEOUT("0"),
        FENCE_WARNING("30"),
        STACKS_ON_TIMEOUT("0"),
        REPORT(""),
        TIMELINE(""),
        TRACE_PMI("0"),
        STALL_WARNING("0"),
        STOP("0"),
        VERBOSE("0"),
        KEEP_GOING("0"),
        WITH_FT("no"),
        MAX_RESTARTS("0"),
        SPARE_HOSTS(""),
        MIN_RANKS("0"),
        ENCRYPT("auto"),
        PORT_RANGE("0");

        private final String fallback;

        Key(String fallback) {
            this.fallback = fallback;
        }

        public String variable() {
            return "WIREUP_" + name();
        }

        private Setting in(Map<String, String> variables, Map<Key, Setting> options) {
            String value = variables.getOrDefault(variable(), "");
            return options.getOrDefault(this, new Setting(variable(), value.isBlank() ? fallback : value));
        }
    }

    /** An option wins over the variable that means the same. */
    public static JobSettings of(Map<String, String> variables, Map<Key, Setting> options) throws UsageException {
        Setting grace = Key.GRACE.in(variables, options);
        Setting timeout = Key.FENCE_TIMEOUT.in(variables, options);
        Setting warning = Key.FENCE_WARNING.in(variables, options);
        Setting stacks = Key.STACKS_ON_TIMEOUT.in(variables, options);
        Setting ports = options.get(Key.PORT_RANGE);
        return new JobSettings(
                protocolOf(Key.PMI.in(variables, options)),
                Values.seconds(grace.source(), grace.value()),
                Values.timeout(timeout.source(), timeout.value()),
                Values.timeout(warning.source(), warning.value()),
                Values.truth(stacks.source(), stacks.value()),
                new RecordFiles(
                        Key.REPORT.in(variables, options).value(),
                        Key.TIMELINE.in(variables, options).value()),
                traceOf(Key.TRACE_PMI.in(variables, options)),
                Debugging.of(
                        Key.STALL_WARNING.in(variables, options),
                        Key.STOP.in(variables, options),
                        Key.VERBOSE.in(variables, options),
                        variables),
                Recovery.of(
                        Key.KEEP_GOING.in(variables, options),
                        Key.WITH_FT.in(variables, options),
                        Key.MAX_RESTARTS.in(variables, options),
                        Key.SPARE_HOSTS.in(variables, options),
                        Key.MIN_RANKS.in(variables, options)),
                encryptionOf(Key.ENCRYPT.in(variables, options)),
                ports == null ? PortVariables.rangeIn(variables).orElse(PortRange.ANY) : PortVariables.parse(ports),
                ports != null);
    }

    /** For tasks that something else starts, which cannot be given our libpmi. Other launchers' ports do not count. */
    public static JobSettings under(String launcher, Map<String, String> variables) throws UsageException {
        Setting protocol = Key.PMI.in(variables, Map.of());
        if (!Set.of("auto", "pmi", "pmix").contains(protocol.value().strip().toLowerCase(Locale.ROOT))) {
            throw UsageException.badValue(
                    "under " + launcher + ", " + protocol.source(), "'auto', 'pmi' or 'pmix'", protocol.value());
        }
        Setting stop = Key.STOP.in(variables, Map.of());
        if (stop.value().strip().equalsIgnoreCase("exec")) {
            throw UsageException.badValue("under " + launcher + ", " + stop.source(), "'init'", stop.value());
        }
        JobSettings settings = of(variables, Map.of(Key.PORT_RANGE, Key.PORT_RANGE.in(variables, Map.of())));
        if (settings.recovery.rule() == Recovery.Rule.RESTART || settings.recovery.signalsSurvivors()) {
            throw new UsageException(
                    "under " + launcher + ", Wireup can neither restart nor signal the tasks; use mpiexec");
        }
        return settings;
    }

    /** A range among the variables that {@code -mca} and {@code -genv} assign wins over one that is inherited. */
    public JobSettings withPortsOf(Map<String, String> assigned) throws UsageException {
        PortRange range =
                portsByOption ? ports : PortVariables.rangeIn(assigned).orElse(ports);
        return new JobSettings(
                protocol,
                grace,
                fenceTimeout,
                fenceWarning,
                stacksOnTimeout,
                files,
                trace,
                debugging,
                recovery,
                encryption,
                range,
                portsByOption);
    }

    public Recording recording() {
        return recording(false);
    }

    /** Only a record brings each rank's status to the root, so there is one if those are {@code wanted}. */
    public Recording recording(boolean wanted) {
        return new Recording(wanted || files.any(), trace, debugging.hold());
    }

    private static LaunchSpec.Protocol protocolOf(Setting setting) throws UsageException {
        String name = setting.value().isEmpty() ? "auto" : setting.value().strip();
        for (LaunchSpec.Protocol each : LaunchSpec.Protocol.values()) {
            if (each.name().equalsIgnoreCase(name)) {
                return each;
            }
        }
        throw UsageException.badValue(setting.source(), "'auto', 'pmi', 'pmix' or 'libpmi'", setting.value());
    }

    public static Encryption encryptionOf(Setting setting) throws UsageException {
        for (Encryption each : Encryption.values()) {
            if (each.name().equalsIgnoreCase(setting.value().strip())) {
                return each;
            }
        }
        throw UsageException.badValue(setting.source(), "'auto', 'always' or 'never'", setting.value());
    }

    private static Recording.Trace traceOf(Setting setting) throws UsageException {
        if (setting.value().strip().equalsIgnoreCase("values")) {
            return Recording.Trace.WITH_VALUES;
        }
        return Values.truth(setting.source(), setting.value()) ? Recording.Trace.WITHOUT_VALUES : Recording.Trace.NONE;
    }
}
