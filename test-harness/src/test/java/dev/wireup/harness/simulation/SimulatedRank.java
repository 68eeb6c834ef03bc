package dev.wireup.harness.simulation;

import dev.wireup.agent.step.Exit;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A rank that puts, fences and reads every other's values, round after round, and notes what it is told. */
final class SimulatedRank {
    static final int WORLD_ROUNDS = 3;
    private static final int GROUP_ROUNDS = 3;

    /** A request, its replies, and what would be right: anything if that is empty. */
    record Exchange(Request request, List<Reply> replies, List<Reply> right) {}

    final List<Exchange> exchanges = new ArrayList<>();
    private final SimulatedCluster cluster;
    private final int rank;
    private final int size;
    private final List<Integer> stayers;
    private final Deque<Exchange> script = new ArrayDeque<>();
    private int lastRound = -1;
    private Runnable end = this::finish;

    /** After the world's rounds, the {@code stayers} go on by themselves. */
    SimulatedRank(SimulatedCluster cluster, int rank, int size, List<Integer> stayers) {
        this.cluster = cluster;
        this.rank = rank;
        this.size = size;
        this.stayers = stayers;
    }

    void replaceRound(int round, Runnable instead) {
        lastRound = round;
        end = instead;
    }

    void start() {
        plan(new Request.Init(1, 1));
        plan(new Request.Publish("service" + rank, "port" + rank));
        int rounds = lastRound >= 0 ? lastRound : WORLD_ROUNDS + (stayers.contains(rank) ? GROUP_ROUNDS : 0);
        for (int round = 0; round < rounds; round++) {
            planRound(round);
        }
        next();
    }

    void finish() {
        cluster.request(rank, Request.Simple.FINALIZE, reply -> cluster.exit(rank, new Exit(0, 0)));
    }

    private void planRound(int round) {
        boolean ofWorld = round < WORLD_ROUNDS;
        plan(new Request.Put("", round + "-" + rank, "card " + rank));
        plan(new Request.Put("", "latest-" + rank, "round " + round));
        String group = stayers.stream().map(String::valueOf).collect(Collectors.joining(",")) + ":1";
        plan(new Request.Fence(ofWorld ? null : new Group(group, Group.Scope.LISTED, stayers, 1)));
        for (int owner : ofWorld ? IntStream.range(0, size).boxed().toList() : stayers) {
            plan(new Request.Get("", round + "-" + owner), new Reply.Value("card " + owner));
            // A neighbour's next put shows at once, and another node's only after the next fence.
            int ahead = cluster.nodeOf(owner) == cluster.nodeOf(rank) ? 1 : 0;
            if (round != WORLD_ROUNDS - 1) {
                plan(
                        new Request.Get("", "latest-" + owner),
                        new Reply.Value("round " + round),
                        new Reply.Value("round " + (round + ahead)));
            }
        }
        if (round == 0) {
            int next = (rank + 1) % size;
            // A rank that fails takes its name along.
            plan(
                    new Request.Lookup("service" + next),
                    new Reply.Value("port" + next),
                    new Reply.Refused("name_not_found"));
            plan(
                    new Request.Ring("l" + rank, "r" + rank),
                    new Reply.Neighbours(rank, "r" + (rank + size - 1) % size, "l" + next));
        }
    }

    private void plan(Request request, Reply... right) {
        script.add(new Exchange(request, new ArrayList<>(), List.of(right)));
    }

    private void next() {
        Exchange exchange = script.poll();
        if (exchange == null) {
            end.run();
            return;
        }
        exchanges.add(exchange);
        cluster.request(rank, exchange.request(), reply -> {
            exchange.replies().add(reply);
            next();
        });
    }
}
