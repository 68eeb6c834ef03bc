package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.input.UsageException;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How many cores, sockets and other parts each host has. The hosts are first gone through with every count taken as 1,
 * which shows whether the job needs any.
 */
final class HostParts {
    private final Context context;
    private final Scope scope;
    private final Map<String, PartCounts> reports;
    private @Nullable Topology own;
    private boolean counting;
    private boolean needed;

    /** {@code reports} are by {@link Host#key}. */
    HostParts(Context context, Scope scope, Map<String, PartCounts> reports) {
        this.context = context;
        this.scope = scope;
        this.reports = reports;
    }

    boolean areNeeded() {
        return needed;
    }

    boolean hasReports() {
        return !reports.isEmpty();
    }

    boolean hasReported(Host host) {
        return reports.containsKey(host.key());
    }

    /** Whether the counts are real. A host that has not reported is then taken to be like this machine. */
    void setCounting(boolean real) {
        counting = real;
    }

    int count(Host host, Level level) throws UsageException {
        needed |= level != Level.MACHINE;
        if (level == Level.MACHINE || !counting) {
            return 1;
        }
        try {
            PartCounts report = reports.get(host.key());
            if (report == null && own == null) {
                own = scope.applyTo(context.topology(), context.files());
            }
            int count =
                    report == null ? Objects.requireNonNull(own).parts(level).size() : report.count(level);
            if (count == 0) {
                throw new IOException(
                        "the kernel describes no " + level.noun() + (report == null ? "" : " on " + host.name()));
            }
            return count;
        } catch (IOException e) {
            throw new UsageException("cannot place ranks: " + e.getMessage());
        }
    }
}
