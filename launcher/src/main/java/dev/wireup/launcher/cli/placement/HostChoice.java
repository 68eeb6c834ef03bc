package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.binding.NumberedParts;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The options that choose among a job's hosts, or name the host of each rank. */
final class HostChoice {
    private static final int TRIPLE = 3;

    private final Context context;
    private Setting noLocal = Setting.NONE;
    private Setting mostHosts = Setting.NONE;
    private Setting rankfile = Setting.NONE;
    private Setting rankmap = Setting.NONE;
    private Setting sequence = Setting.NONE;
    private String sequenceFile = "";
    private final HostList added = new HostList();
    private int order;
    private List<List<NumberedParts.Piece>> places = List.of();

    HostChoice(Context context) {
        this.context = context;
    }

    void apply(OptionUse use) throws UsageException {
        var setting = new Setting(use.typed(), use.option().operands().isEmpty() ? "" : use.nextName());
        switch (use.option()) {
            case NO_LOCAL -> noLocal = setting;
            case MOST_HOSTS -> mostHosts = setting;
            case ADD_HOSTS -> HostSyntax.addList(added, use.typed(), setting.value());
            case ADD_HOSTFILE -> added.addAll(HostSyntax.readFile(context.files(), setting.value()));
            case RANKFILE -> rankfile = setting;
            case RANKMAP -> rankmap = setting;
            case HOST_ORDER ->
                order = switch (setting.value().toLowerCase(Locale.ROOT)) {
                    case "ascending" -> 1;
                    case "descending" -> -1;
                    default -> throw UsageException.badValue(use.typed(), "ascending or descending", setting.value());
                };
            default -> throw new IllegalArgumentException(use.typed() + " chooses no hosts");
        }
    }

    /** Takes what the mapping policy and the parameters say. The parameters give way to a {@code typed} policy. */
    void complete(Policy mapBy, boolean typed, Parameters parameters) throws UsageException {
        if (mapBy.has("nolocal") || parameters.isOn(Parameter.NO_LOCAL)) {
            noLocal = new Setting("NOLOCAL", "");
        }
        mostHosts = mostHosts.isGiven() ? mostHosts : parameters.get(Parameter.MOST_HOSTS);
        if (mapBy.word().equals("rankfile") && !mapBy.operand().isEmpty()) {
            if (typed && rankfile.isGiven() && !rankfile.value().equals(mapBy.operand())) {
                throw new UsageException(
                        rankfile.shown() + " contradicts " + mapBy.setting().shown());
            }
            rankfile =
                    rankfile.isGiven() ? rankfile : new Setting(mapBy.setting().source(), mapBy.operand());
        } else if (!rankfile.isGiven() && (!typed || mapBy.word().equals("rankfile"))) {
            rankfile = parameters.get(Parameter.RANKFILE);
        }
        Setting mapper = parameters.get(Parameter.MAPPER);
        if (mapBy.word().equals("rankfile") && !rankfile.isGiven()) {
            throw UsageException.badValue(
                    mapBy.setting().source(),
                    "rankfile:FILE=NAME",
                    mapBy.setting().value());
        } else if (mapBy.word().equals("seq")) {
            sequence = mapBy.setting();
            sequenceFile = mapBy.operand();
        } else if (!typed && mapper.value().strip().equals("seq")) {
            sequence = mapper;
        }
        List<Setting> given =
                Stream.of(rankfile, rankmap, sequence).filter(Setting::isGiven).toList();
        if (given.size() > 1) {
            throw new UsageException(
                    given.get(0).shown() + " contradicts " + given.get(1).shown());
        }
    }

    /** What names the host of each rank, if anything does. */
    Setting byRank() {
        return rankfile.isGiven() ? rankfile : rankmap.isGiven() ? rankmap : sequence;
    }

    /** Whether it has hosts of its own. */
    boolean namesHosts() {
        return rankfile.isGiven() || !sequenceFile.isEmpty() || !added.isEmpty();
    }

    /** A rankfile's, once the hosts have been chosen. None if it names only hosts. */
    List<List<NumberedParts.Piece>> places() {
        return places;
    }

    /** The hosts that ranks go to. With {@code named} false, the list is only this machine for want of any. */
    HostList choose(HostList given, boolean named) throws UsageException {
        HostList hosts = sequenceFile.isEmpty() ? given : HostSyntax.readFile(context.files(), sequenceFile);
        if (!added.isEmpty()) {
            var all = new HostList();
            all.addAll(hosts);
            all.addAll(added);
            hosts = all;
        }
        if (rankfile.isGiven()) {
            Rankfile file = Rankfile.read(context, rankfile.value(), named ? hosts : new HostList());
            places = file.places().stream().allMatch(List::isEmpty) ? List.of() : file.places();
            hosts = HostList.inOrder(file.hosts());
            if (narrow(hosts).entryCount() < hosts.entryCount()) {
                throw new UsageException(rankfile.shown() + " names a host that "
                        + (noLocal.isGiven() ? noLocal : mostHosts).source() + " leaves out");
            }
            return hosts;
        }
        hosts = narrow(hosts);
        hosts = order == 0 ? hosts : hosts.sortedBySlots(order < 0);
        if (rankmap.isGiven()) {
            return HostList.inOrder(mapped(hosts.hosts()));
        }
        return sequence.isGiven() ? hosts.oneSlotForEachEntry() : hosts;
    }

    /** The same for the hosts of one program. */
    HostList chooseOwn(HostList given) throws UsageException {
        if (byRank().isGiven()) {
            throw new UsageException(byRank().shown() + " names each rank's host, so no program can have its own");
        }
        HostList hosts = narrow(given);
        return order == 0 ? hosts : hosts.sortedBySlots(order < 0);
    }

    /** A rankmap repeats. */
    void requireLines(HostList hosts, long ranks) throws UsageException {
        if ((rankfile.isGiven() || sequence.isGiven()) && ranks > hosts.entryCount()) {
            throw new UsageException(byRank().shown() + " has no line for rank " + hosts.entryCount());
        }
    }

    private HostList narrow(HostList hosts) throws UsageException {
        if (!noLocal.isGiven() && !mostHosts.isGiven()) {
            return hosts;
        }
        String nodeName = BatchSystem.of(context.environment()).nodeName();
        List<Host> kept = hosts.hosts().stream()
                .filter(host -> !noLocal.isGiven()
                        || !(host.isThisMachine(context.host()) || host.name().equals(nodeName)))
                .limit(
                        mostHosts.isGiven()
                                ? Values.count(mostHosts.source(), mostHosts.value(), 1, Integer.MAX_VALUE)
                                : Integer.MAX_VALUE)
                .toList();
        if (kept.isEmpty()) {
            throw new UsageException(noLocal.source() + " leaves no host; name others with -hosts or a hostfile");
        }
        return hosts.only(kept);
    }

    /** Each block of PMI's vector is its first host, how many hosts follow in a row, and the ranks on each. */
    private List<Host> mapped(List<Host> hosts) throws UsageException {
        String text = rankmap.value().replaceAll("\\s", "").toLowerCase(Locale.ROOT);
        String[] numbers =
                text.replaceFirst("^\\(vector,", "").replaceAll("[()]", "").split(",", -1);
        if (!text.startsWith("(vector,") || numbers.length % TRIPLE != 0) {
            throw UsageException.badValue(rankmap.source(), "blocks such as (vector,(0,2,4))", rankmap.value());
        }
        var chosen = new ArrayList<Host>();
        for (int at = 0; at < numbers.length; at += TRIPLE) {
            int first = Values.count(rankmap.source() + "'s first host", numbers[at], 0, hosts.size() - 1);
            int count = Values.count(rankmap.source() + "'s hosts", numbers[at + 1], 1, hosts.size() - first);
            int most = Math.min(JobSpec.MAX_RANKS_PER_HOST, (JobSpec.MAX_RANKS - chosen.size()) / count);
            int each = Values.count(rankmap.source() + "'s ranks", numbers[at + 2], 1, most);
            hosts.subList(first, first + count).forEach(host -> chosen.addAll(Collections.nCopies(each, host)));
        }
        return chosen;
    }
}
