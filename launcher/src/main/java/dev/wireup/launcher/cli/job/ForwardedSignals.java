package dev.wireup.launcher.cli.job;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** Reads Open MPI's list of the signals that its launcher passes on. */
final class ForwardedSignals {
    private static final Set<Signal> NEVER = Set.of(Signal.KILL, Signal.STOP, Signal.PIPE);

    private ForwardedSignals() {}

    /** A list adds to Open MPI's own four, and {@code none} takes them away. */
    static Set<Signal> of(Setting list) throws UsageException {
        if (!list.isGiven()) {
            return JobSpec.Requests.USUAL.forwarded();
        } else if (list.value().strip().equalsIgnoreCase("none")) {
            return Set.of();
        }
        var signals = EnumSet.of(Signal.USR1, Signal.USR2, Signal.ABRT, Signal.ALRM);
        for (String name : Values.names(list.value())) {
            signals.add(named(list.source(), name.strip()));
        }
        // These suspend and continue the job in any case.
        signals.removeAll(List.of(Signal.TSTP, Signal.CONT));
        return signals;
    }

    private static Signal named(String option, String name) throws UsageException {
        String bare = name.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
        var choices = new StringJoiner(", ");
        for (Signal signal : Signal.values()) {
            if (signal.endsJob() || NEVER.contains(signal)) {
                continue;
            } else if (bare.equals(signal.name()) || name.equals(Integer.toString(signal.number()))) {
                return signal;
            }
            choices.add(signal.name());
        }
        throw UsageException.badValue(option, "'none', or some of " + choices, name);
    }
}
