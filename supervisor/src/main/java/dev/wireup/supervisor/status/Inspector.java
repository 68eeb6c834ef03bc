package dev.wireup.supervisor.status;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.tree.RangeSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Looks into a running job. Each call waits for the nodes, so any thread but the agent's may make it. */
public final class Inspector {
    private static final String NO_STACK = "no stack: it has not started, or its node does not answer";

    private final RankStateCollector collector;
    private final BiFunction<Integer, Integer, List<String>> lastLines;
    private volatile Diagnosis latest = Diagnosis.NONE;
    private volatile boolean ending;

    /** {@code lastLines} gives the end of a rank's stderr, by step and rank. */
    public Inspector(RankStateCollector collector, BiFunction<Integer, Integer, List<String>> lastLines) {
        this.collector = collector;
        this.lastLines = lastLines;
    }

    RankStateCollector collector() {
        return collector;
    }

    public Diagnosis why() {
        List<StepView> steps = collector.snapshot(false).join();
        var pending = new HashMap<Integer, CompletableFuture<Map<Integer, Place>>>();
        steps.forEach(step -> pending.put(step.number(), collector.places(step.number(), answering(step.ranks()))));
        var places = new HashMap<Integer, Map<Integer, Place>>();
        pending.forEach((step, answer) -> {
            Map<Integer, Place> byRank = answer.join();
            byRank.replaceAll((rank, place) ->
                    place.function().equals(Place.PYTHON_EXIT) && place.activity() == Place.Activity.IN_MPI
                            ? Traceback.addTo(place, lastLines.apply(step, rank))
                            : place);
            places.put(step, byRank);
        });
        Diagnosis diagnosis = Diagnosis.of(steps, places);
        latest = diagnosis.isEmpty() || ending ? latest : diagnosis;
        return diagnosis;
    }

    /** A look that ends after this sees ranks die and nodes leave, which says nothing of why they hung. */
    public void noteEnding() {
        ending = true;
    }

    /** What {@link #why} last found before the job began to end. It does not wait. */
    public Diagnosis latest() {
        return latest;
    }

    /** Of the awaited ranks, or of all where none is awaited or {@code all} are wanted. */
    public String stacks(boolean all, boolean full) {
        var text = new StringBuilder();
        for (StepView step : collector.snapshot(false).join()) {
            boolean everyRank = all || step.awaited().isEmpty();
            List<RankView> wanted = step.ranks().stream()
                    .filter(rank -> rank.state() != RankView.State.EXITED)
                    .filter(rank -> everyRank || step.awaited().contains(rank.rank()))
                    .toList();
            Map<Integer, String> stacks =
                    collector.stacks(step.number(), answering(wanted), full).join();
            StatusText.groups(wanted, rank -> stacks.getOrDefault(rank.rank(), NO_STACK))
                    .forEach((stack, ranks) -> text.append(StatusText.nameOfStep(step.number())
                            + StatusText.describe(ranks) + ":\n" + stack.indent(2)));
        }
        return text.toString();
    }

    /** Names both sides of a long wait. Only a waiting rank's stack tells which MPI call a fence belongs to. */
    public String warningOf(StepView step) {
        RangeSet waiting = step.waiting();
        String innermost = waiting.isEmpty()
                ? ""
                : collector
                        .stacks(step.number(), RangeSet.only(waiting.lowest()), false)
                        .join()
                        .getOrDefault(waiting.lowest(), "")
                        .split("\n", 2)[0];
        return StatusText.ofBothSides(step, innermost.matches("MPIX?_\\w+") ? innermost : "");
    }

    /** For mpir.c: each rank's pid, host and executable, each ended by a NUL. Empty until all can be given. */
    String processTable() {
        return collector.processes().join().stream()
                .map(rank -> rank.pid() + "\0" + rank.host() + "\0" + ByteStrings.text(rank.executable()) + "\0")
                .collect(Collectors.joining());
    }

    private static RangeSet answering(List<RankView> ranks) {
        return StatusText.numbersOf(ranks.stream()
                .filter(rank -> rank.state() != RankView.State.UNKNOWN)
                .toList());
    }
}
