package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.UsageException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** How full a job's hosts are, which decides where spawned ranks go. Nodes are indices into the job's hosts. */
public final class Occupancy {
    private final List<HostSlots> allHosts;
    private final Map<String, Integer> nodeByKey = new HashMap<>();
    private final BitSet avoided = new BitSet();
    private int[] used;

    /** A host of the job. One with no slot gets a rank only by name. */
    public record HostSlots(Host host, int slots, int cap) {}

    public Occupancy(List<HostSlots> allHosts) {
        this.allHosts = new ArrayList<>(allHosts);
        used = new int[allHosts.size()];
        for (HostSlots each : allHosts) {
            nodeByKey.put(each.host().key(), nodeByKey.size());
        }
    }

    /** The node of a host, under any name for this machine; or -1. */
    public int nodeOf(Host host, String ownName) {
        int node = nodeByKey.getOrDefault(host.key(), -1);
        for (int index = 0; node < 0 && index < used.length && host.isThisMachine(ownName); index++) {
            node = allHosts.get(index).host().isThisMachine(ownName) ? index : -1;
        }
        return node;
    }

    public int hostCount() {
        return used.length;
    }

    public int slotsOf(int node) {
        return allHosts.get(node).slots();
    }

    /** The host is the next node. */
    public void addHost(HostSlots added) {
        nodeByKey.put(added.host().key(), used.length);
        allHosts.add(added);
        used = Arrays.copyOf(used, allHosts.size());
    }

    /** A host that was avoided gets another chance. */
    public void setSlots(int node, int slots) {
        HostSlots known = allHosts.get(node);
        allHosts.set(node, new HostSlots(known.host(), slots, known.cap()));
        avoided.clear(node);
    }

    public void empty() {
        Arrays.fill(used, 0);
    }

    public void add(int node, int ranks) {
        used[node] += ranks;
    }

    /** From now on the host gets a rank only by name. */
    public void avoid(int node) {
        avoided.set(node);
    }

    /** Those that may get a rank without being named. */
    public List<Host> hostsWithSlots() {
        return IntStream.range(0, allHosts.size())
                .filter(node -> !avoided.get(node) && allHosts.get(node).slots() > 0)
                .mapToObj(node -> allHosts.get(node).host())
                .toList();
    }

    /** Takes a free slot, or one on the host that has been round least often. */
    public int takeAny() throws UsageException {
        int best = -1;
        for (int node = 0; node < used.length; node++) {
            if (!avoided.get(node)
                    && allHosts.get(node).slots() > 0
                    && used[node] < allHosts.get(node).cap()
                    && (best < 0 || roundOf(node) < roundOf(best))) {
                best = node;
            }
        }
        if (best < 0) {
            throw new UsageException("every host is at its limit of ranks");
        }
        used[best]++;
        return best;
    }

    /** Takes a slot on a named host. {@code otherwise} is the node for a name that the job lacks, or -1. */
    public int take(Host host, int otherwise) throws UsageException {
        int node = nodeByKey.getOrDefault(host.key(), otherwise);
        if (node < 0) {
            throw new UsageException(host.name() + " is not one of the job's hosts");
        } else if (used[node] >= allHosts.get(node).cap()) {
            throw new UsageException(
                    host.name() + " is at its limit of " + allHosts.get(node).cap() + " ranks");
        }
        used[node]++;
        return node;
    }

    private int roundOf(int node) {
        return used[node] / allHosts.get(node).slots();
    }
}
