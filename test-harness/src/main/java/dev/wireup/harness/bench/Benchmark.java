package dev.wireup.harness.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Prints Wireup's figures beside its peers'. It needs a Slurm of 16 nodes. */
public final class Benchmark {

    private static final int SPAWN_ROUNDS = 20;

    private final LoadJob wireup;
    private final LoadJob hydra;
    private final LoadJob srun;
    private final LoadJob plugin;
    private final List<Comparison> rows = new ArrayList<>();

    private Benchmark(String ourMpiexec, String hydrasMpiexec, String pmiload) {
        wireup = new LoadJob("Wireup", List.of(ourMpiexec), pmiload);
        hydra = new LoadJob("Hydra", List.of(hydrasMpiexec), pmiload);
        srun = new LoadJob("srun --mpi=pmi2", List.of("srun", "--quiet", "--mpi=pmi2"), pmiload);
        plugin = new LoadJob("Wireup", List.of("srun", "--quiet", "--wireup"), pmiload);
    }

    /** The arguments are the paths of our mpiexec, Hydra's and pmiload, a pattern for the rows, and Open MPI 5's. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        var benchmark = new Benchmark(arguments[0], arguments[1], arguments[2]);
        benchmark.planOneNode();
        benchmark.planOpenMpi("4", "mpirun.openmpi", 2);
        benchmark.planOpenMpi("5", arguments[4], 1.2);
        benchmark.planManyNodes();
        Comparison.printHeading();
        for (Comparison row : benchmark.rows) {
            if (Pattern.compile(arguments[3]).matcher(row.work()).find()) {
                row.print();
            }
        }
    }

    private void planOneNode() {
        time("cold launch, 2 ranks", 41, wireup, hydra, whole(2, "1 init"), 35);

        time(
                "exchange 200, 256 ranks: first fence to last",
                11,
                wireup,
                hydra,
                each -> each.time(256, "1 exchange 200").exchangeMillis(),
                1.1);
        time("exchange 200, 256 ranks: the whole cold job", 11, wireup, hydra, whole(256, "1 exchange 200"), 1.1);
        time(
                "spawn and disconnect, 1 child, MPICH 5",
                7,
                wireup.running("spawner"),
                hydra.running("spawner"),
                each -> each.time(1, "rounds " + SPAWN_ROUNDS).exchangeMillis() / SPAWN_ROUNDS,
                1.0);
        rows.add(new Comparison(
                "launcher's memory (PSS), 64 ranks",
                3,
                wireup,
                hydra,
                each -> each.launcherMegabytes(64),
                "MB",
                new Comparison.Target(80, true)));
    }

    private void planOpenMpi(String version, String mpirun, double target) {
        LoadJob ours = wireup.running("hello" + version);
        var theirs = new LoadJob(
                "Open MPI " + version, List.of(mpirun, "--oversubscribe", "--allow-run-as-root"), ours.pmiload());
        time("cold hello, 4 ranks, Open MPI " + version, 11, ours, theirs, whole(4, "rounds 0"), target);
    }

    private void planManyNodes() {

        time(
                "warm fence round, 16 nodes x 4",
                5,
                wireup.with("-launcher fork -hosts n[1-16]:4"),
                srun.with("-N 16"),
                Benchmark::warmRound,
                0.2);
        time(
                "srun --wireup: launch, 2 ranks on one node",
                21,
                plugin.with("-N 1"),
                srun.with("-N 1"),
                whole(2, "1 init"),
                4);
        time(
                "srun --wireup: warm fence round, 16 nodes x 4",
                5,
                plugin.with("-N 16"),
                srun.with("-N 16"),
                Benchmark::warmRound,
                0.2);
    }

    private void time(String work, int runs, LoadJob ours, LoadJob peer, Comparison.Figure millis, double ratio) {
        rows.add(new Comparison(work, runs, ours, peer, millis, "ms", new Comparison.Target(ratio, false)));
    }

    private static Comparison.Figure whole(int ranks, String work) {
        return each -> each.time(ranks, work).wholeMillis();
    }

    /** Slurm has no compiler to wait for, and its rounds are long. */
    private static double warmRound(LoadJob launcher) throws IOException, InterruptedException {
        int rounds = launcher.name().equals("Wireup") ? 500 : 50;
        return launcher.time(64, "2 warm " + rounds).exchangeMillis() / rounds;
    }
}
