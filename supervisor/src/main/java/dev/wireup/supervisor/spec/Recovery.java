package dev.wireup.supervisor.spec;

import dev.wireup.stepd.StepSpec;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a job does about a failure, other than end.
 *
 * @param signalsSurvivors whether each loss sends the other ranks USR1, as Hydra does
 * @param spares hosts that stand in for lost ones at a restart
 * @param minRanks the fewest that a restart may have, or 0 if it needs all
 */
public record Recovery(Rule rule, boolean signalsSurvivors, int maxRestarts, List<Host> spares, int minRanks) {
    /** Counts a job's attempts from 0, for its ranks. */
    public static final String COUNT_VARIABLE = "WIREUP_RESTART_COUNT";
    /** The value of the setting for which Hydra's option stands. */
    public static final String WITH_SIGNAL = "usr1";

    private static final int MAX_RESTARTS = 10_000;

    /** What becomes of the other ranks when one fails. */
    public enum Rule {
        END,
        KEEP_GOING,
        ULFM,
        RESTART
    }

    static Recovery of(Setting keepGoing, Setting faultTolerance, Setting restarts, Setting spares, Setting least)
            throws UsageException {
        boolean signals = keepGoing.value().strip().equalsIgnoreCase(WITH_SIGNAL);
        Rule rule = signals || Values.truth(keepGoing.source(), keepGoing.value()) ? Rule.KEEP_GOING : Rule.END;
        rule = isUlfm(faultTolerance) ? Rule.ULFM : rule;
        int maxRestarts = Values.count(restarts.source(), restarts.value(), 0, MAX_RESTARTS);
        int minRanks = Values.count(least.source(), least.value(), 0, JobSpec.MAX_RANKS);
        var hosts = new HostList();
        if (!spares.value().isBlank()) {
            HostSyntax.addList(hosts, spares.source(), spares.value());
        }
        if (maxRestarts > 0 && rule != Rule.END) {
            throw new UsageException((rule == Rule.ULFM ? faultTolerance : keepGoing).source()
                    + " lets ranks run on after a failure, and " + restarts.source() + " ends them; choose one");
        } else if (maxRestarts == 0 && (minRanks > 0 || !hosts.isEmpty())) {
            throw new UsageException(
                    (minRanks > 0 ? least : spares).source() + " is for a restart, so it needs --max-restarts");
        }
        return new Recovery(maxRestarts > 0 ? Rule.RESTART : rule, signals, maxRestarts, hosts.hosts(), minRanks);
    }

    private static boolean isUlfm(Setting setting) throws UsageException {
        return switch (setting.value().strip().toLowerCase(Locale.ROOT)) {
            case "ulfm", "mpi", "yes", "true", "1" -> true;
            case "no", "false", "0" -> false;
            default -> throw UsageException.badValue(setting.source(), "'ulfm' or 'no'", setting.value());
        };
    }

    /** Refuses what could never be obeyed in this job. */
    public void check(int programs, ClusterSpec cluster) throws UsageException {
        int size =
                cluster.nodes().stream().mapToInt(node -> node.ranks().size()).sum();
        if (minRanks > size && !cluster.awaitsReports()) {
            throw new UsageException("--min-ranks " + minRanks + " is more than the job's " + size + " ranks");
        } else if (minRanks > 0 && programs > 1) {
            throw new UsageException("--min-ranks needs a job of one program, since it cannot tell which may shrink");
        }
        Set<String> used = cluster.nodes().stream()
                .filter(node -> !node.ranks().isEmpty())
                .map(node -> node.host().key())
                .collect(Collectors.toSet());
        for (Host spare : spares) {
            if (used.contains(spare.key())) {
                throw new UsageException(spare.name() + " has ranks of the job, so it cannot be a spare host");
            }
        }
    }

    /** Whether the other daemons must run on when one is lost. */
    public boolean outlivesNodes() {
        return rule != Rule.END;
    }

    public StepSpec applyTo(StepSpec step) {
        return rule == Rule.KEEP_GOING ? step.withKeepGoing() : rule == Rule.ULFM ? step.withUlfm() : step;
    }
}
