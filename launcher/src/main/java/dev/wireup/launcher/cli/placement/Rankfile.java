package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.NumberedParts;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.HashMap;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Open MPI's file of lines such as {@code rank 0=a slot=1:0-2}.
 *
 * @param hosts of each rank in order
 * @param places likewise
 */
record Rankfile(List<Host> hosts, List<List<NumberedParts.Piece>> places) {
    private static final int MAX_FILE_MEBIBYTES = 16;
    private static final Pattern LINE =
            Pattern.compile("(?i)rank\\s+(\\d+)\\s*=\\s*(\\S+)(?:\\s+slots?\\s*=\\s*(.+))?");

    private record Line(Host host, List<NumberedParts.Piece> place) {}

    /** If the job has {@code named} hosts, the file may use only those. */
    static Rankfile read(Context context, String path, HostList named) throws UsageException {
        var lines = new TreeMap<Integer, Line>();
        var known = new HashMap<String, Host>();
        List<Host> listed = named.hosts();
        int number = 0;
        for (String text : context.files().lines(path, MAX_FILE_MEBIBYTES)) {
            number++;
            String bare = text.split("#", 2)[0].strip();
            Matcher line = LINE.matcher(bare);
            try {
                if (line.matches()) {
                    int rank = Values.count("rank", line.group(1), 0, JobSpec.MAX_RANKS - 1);
                    Host host = known.get(line.group(2));
                    host = host == null ? hostOf(line.group(2), listed, context.host()) : host;
                    known.put(line.group(2), host);
                    List<NumberedParts.Piece> place =
                            line.group(3) == null ? List.of() : NumberedParts.parse("slot", line.group(3));
                    requireNew(lines.put(rank, new Line(host, place)), rank);
                } else if (!bare.isEmpty()) {
                    throw UsageException.badValue("a rankfile", "lines such as 'rank 0=HOST slot=1:0-2'", bare);
                }
            } catch (UsageException e) {
                throw e.at(path, number);
            }
        }
        for (int rank = 0; rank < Math.max(1, lines.size()); rank++) {
            if (!lines.containsKey(rank)) {
                throw new UsageException(UsageException.quoted(path) + " has no line for rank " + rank);
            }
        }
        return new Rankfile(
                lines.values().stream().map(Line::host).toList(),
                lines.values().stream().map(Line::place).toList());
    }

    private static void requireNew(@Nullable Line before, int rank) throws UsageException {
        if (before != null) {
            throw new UsageException("rank " + rank + " has a line already");
        }
    }

    /** {@code +n2} is the job's third host. */
    private static Host hostOf(String name, List<Host> listed, String ownName) throws UsageException {
        if (name.matches("\\+[nN].*")) {
            List<Host> all = listed.isEmpty() ? List.of(new Host(ownName, "")) : listed;
            return all.get(Values.count("+n", name.substring(2), 0, all.size() - 1));
        }
        var one = new HostList();
        HostSyntax.addList(one, "the host", name);
        if (one.entryCount() > 1) {
            throw UsageException.badValue("a rank", "one host", name);
        }
        Host host = one.hosts().get(0);
        if (listed.isEmpty()) {
            return host.isThisMachine(ownName) ? new Host(ownName, "") : host;
        }
        return listed.stream()
                .filter(each -> each.key().equals(host.key()))
                .findFirst()
                .or(() -> listed.stream()
                        .filter(each -> each.key().startsWith(host.key() + ".")
                                || host.key().startsWith(each.key() + ".")
                                || (each.isThisMachine(ownName) && host.isThisMachine(ownName)))
                        .findFirst())
                .orElseThrow(() -> new UsageException(host.name() + " is not one of the job's hosts"));
    }
}
