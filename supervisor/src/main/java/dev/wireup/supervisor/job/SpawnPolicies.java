package dev.wireup.supervisor.job;

import dev.wireup.stepd.SpawnRequest;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Memory;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Gives a spawn's keys {@code map_by}, {@code rank_by} and {@code bind_to} and their older kin a meaning. */
final class SpawnPolicies {
    private final Policies policies;

    /** As on the command line, the programs of one step have the same policies. */
    SpawnPolicies(List<SpawnRequest.Program> programs) throws UsageException {
        Setting mapping = Setting.NONE;
        for (Setting each : List.of(
                valueOf("pernode", programs, text -> text.matches("(?i)false|no|0") ? "" : "ppr:1:node"),
                valueOf("npernode", programs, text -> "ppr:" + text + ":node"),
                valueOf("ppr", programs, text -> "ppr:" + text.replaceFirst(":n$", ":node")),
                valueOf("map_by", programs, text -> text))) {
            mapping = each.isGiven() ? each : mapping;
        }
        Setting ranking = valueOf("rank_by", programs, text -> text);
        Setting binding = valueOf("bind_to", programs, text -> text);
        Policy map = mapping.isGiven() ? Policy.mapBy(mapping) : Policy.NONE;
        Policy rank = ranking.isGiven() ? Policy.rankBy(ranking) : Policy.NONE;
        Policy bind = binding.isGiven() ? Policy.bindTo(binding) : Policy.NONE;
        for (Policy policy : List.of(map, rank, bind)) {
            if (List.of("rankfile", "seq", "pe-list", "cpu-list").contains(policy.word())
                    && !(policy.word().equals("seq") && policy.operand().isEmpty())) {
                throw unsupported(policy);
            } else if (policy.has("nolocal") || policy.has("pe-list") || policy.has("ordered")) {
                throw unsupported(policy);
            }
        }
        policies = new Policies(map, rank, bind, map.width(), map.has("hwtcpus"));
    }

    /** Empty if the children are bound as the job's ranks are. */
    Optional<Binding> binding() throws UsageException {
        if (!policies.decideCpus()) {
            return Optional.empty();
        }
        boolean shared = policies.mapBy().has("oversubscribe");
        return Optional.of(new Binding(
                policies.toCpus(shared),
                Scope.WHOLE,
                Memory.INHERITED,
                policies.toGpus(-1, shared),
                policies.bindTo().has("report")));
    }

    /** The hosts to deal so many ranks over, or none for the job's free slots. {@code usual} are those with slots. */
    HostList hostsFor(int ranks, HostList named, List<Host> usual) throws UsageException {
        Policy map = policies.mapBy();
        Policy rank = policies.rankBy();
        HostList hosts = named.isEmpty() ? HostList.inOrder(usual) : named;
        if (hosts.hostCount() < 2) {
            return named;
        }
        boolean inTurn = map.word().equals("node") && map.perPart() == 0;
        if (map.has("span") || (map.perPart() > 0 && !map.word().equals("node"))) {
            throw unsupported(map);
        } else if (rank.word().equals("span")
                || rank.has("span")
                || (rank.isGiven() && inTurn != rank.word().equals("node"))) {
            throw unsupported(rank);
        } else if (map.word().equals("seq")) {
            return hosts.oneSlotForEachEntry();
        } else if (map.perPart() > 0) {
            return hosts.withSlots(host -> map.perPart());
        }
        return inTurn ? HostList.inOrder(Placement.deal(ranks, hosts, 1)) : named;
    }

    private static Setting valueOf(String key, List<SpawnRequest.Program> programs, UnaryOperator<String> asPolicy)
            throws UsageException {
        String value = "";
        for (SpawnRequest.Program program : programs) {
            String own = program.info().getOrDefault(key, "").strip();
            if (!value.isEmpty() && !own.isEmpty() && !own.equalsIgnoreCase(value)) {
                throw UsageException.unsupported("a different " + key + " for each program", "give one for all");
            }
            value = own.isEmpty() ? value : own;
        }
        String policy = value.isEmpty() ? "" : asPolicy.apply(value);
        return policy.isEmpty() ? Setting.NONE : new Setting("the info key " + key, policy);
    }

    private static UsageException unsupported(Policy policy) {
        return UsageException.unsupported(
                policy.setting().shown(), "name each child's host with the key host, and its CPUs with bind_to");
    }
}
