package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a spawn's keys {@code add-host} and {@code add-hostfile} ask for: new hosts, and new counts for known ones. */
public final class HostAdditions {
    private static final String SOURCE = "the info key add-host";

    private final List<Change> changes = new ArrayList<>();

    /** The sign is 1 or -1 if the count is to be added or taken away, and otherwise 0. */
    private record Change(HostList.Entry entry, int sign) {}

    /** A list of hosts, in which {@code a:+2} and {@code a:-2} change a count. */
    public void addList(String list) throws UsageException {
        var plain = new HostList();
        for (String piece : HostRanges.split(list)) {
            Matcher signed = Pattern.compile("(.*:)\\s*([+-])(\\d+)\\s*").matcher(piece);
            if (signed.matches()) {
                var hosts = new HostList();
                HostSyntax.addList(hosts, SOURCE, signed.group(1) + signed.group(3));
                add(hosts, signed.group(2).equals("+") ? 1 : -1);
            } else {
                HostSyntax.addList(plain, SOURCE, piece);
            }
        }
        add(plain, 0);
    }

    public void addFile(UserFiles files, String path) throws UsageException {
        add(HostSyntax.readFile(files, path), 0);
    }

    /** {@code onNew} hears of each host that the job lacked. A known host without a count keeps its slots. */
    public void applyTo(Occupancy occupancy, String ownName, int mostHosts, int mostRanks, Consumer<Host> onNew)
            throws UsageException {
        for (Change change : changes) {
            HostList.Entry entry = change.entry();
            int node = occupancy.nodeOf(entry.host(), ownName);
            int before = node < 0 ? 0 : occupancy.slotsOf(node);
            int slots = entry.given() == HostList.NOT_GIVEN ? Math.max(1, before) : entry.given();
            if (change.sign() != 0) {
                slots = Math.max(0, Math.min(HostList.MAX_SLOTS, before + change.sign() * slots));
            }
            if (node >= 0) {
                occupancy.setSlots(node, slots);
            } else if (occupancy.hostCount() >= mostHosts) {
                throw new UsageException("the job would have more hosts than the limit of " + mostHosts);
            } else {
                int cap = entry.maxSlots() == HostList.NOT_GIVEN ? mostRanks : Math.min(mostRanks, entry.maxSlots());
                occupancy.addHost(new Occupancy.HostSlots(entry.host(), slots, cap));
                onNew.accept(entry.host());
            }
        }
    }

    private void add(HostList hosts, int sign) {
        hosts.merged().forEach(entry -> changes.add(new Change(entry, sign)));
    }
}
