package dev.wireup.harness.simulation;

import dev.wireup.agent.step.Stage;
import java.util.List;
import java.util.stream.Stream;

/** What must hold of every ordering. Each gives the evidence against it. */
enum Invariant {
    EVERY_GET_AFTER_A_FENCE_SEES_EVERY_PUT {
        @Override
        Stream<?> violations(Ordering run) {
            return exchanges(run)
                    .filter(each -> !each.right().isEmpty() && !each.right().containsAll(each.replies()));
        }
    },
    EVERY_REQUEST_IS_ANSWERED_ONCE {
        @Override
        Stream<?> violations(Ordering run) {
            // A failed step's ranks are killed where they wait.
            int least = run.cluster.failures.isEmpty() ? 1 : 0;
            return exchanges(run)
                    .filter(each ->
                            each.replies().size() < least || each.replies().size() > 1);
        }
    },
    EVERY_RUN_ENDS {
        @Override
        Stream<?> violations(Ordering run) {
            return run.hasEnded
                    ? Stream.empty()
                    : Stream.of(run.cluster.nodes.stream()
                            .map(node -> node.name + node.running)
                            .toList());
        }
    },
    THE_BLAMED_NODE_IS_THE_FAULTY_ONE {
        @Override
        Stream<?> violations(Ordering run) {
            String host = run.cluster.nodeOf(run.culprit).name;
            return run.cluster.failures.stream()
                    .filter(failure -> !switch (run.fault) {
                        case NONE -> false;
                        case RANK_FAILS, RANK_DESERTS -> failure.host().equals(host) && failure.rank() == run.culprit;
                        case RANK_STALLS ->
                            failure.message().endsWith("waiting for rank " + run.culprit + " on " + host);
                        default -> failure.host().equals(host);
                    });
        }
    },
    A_GOOD_STEP_PASSES_EVERY_STAGE_IN_ORDER {
        @Override
        Stream<?> violations(Ordering run) {
            boolean right = !run.cluster.failures.isEmpty() || run.cluster.stages.equals(List.of(Stage.values()));
            return right ? Stream.empty() : Stream.of(run.cluster.stages);
        }
    },
    A_FAULT_FAILS_THE_STEP_ONCE {
        @Override
        Stream<?> violations(Ordering run) {
            int count = run.cluster.failures.size();
            return count > 1 || (run.struck && count == 0) ? Stream.of(run.cluster.verdicts()) : Stream.empty();
        }
    };

    abstract Stream<?> violations(Ordering run);

    private static Stream<SimulatedRank.Exchange> exchanges(Ordering run) {
        return run.ranks.stream().flatMap(rank -> rank.exchanges.stream());
    }
}
