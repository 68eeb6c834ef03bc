package dev.wireup.harness.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Prints Wireup's figures beside its peers'. It needs the three Slurm clusters that scripts/benchmark starts. */
public final class Benchmark {
    private static final int SPAWN_ROUNDS = 20;
    private static final int RESTARTS = 5;
    private static final int SOAK_JOBS = 10_000;
    private static final double NO_TARGET = Comparison.Target.NONE.most();
    private static final String ONE_NODE = "";

    /** Hydra asks the name server about a name, and would be timed with it. */
    private static final String FAKED = "-launcher fork -hosts "
            + IntStream.rangeClosed(1, 16).mapToObj(node -> "127.0.1." + node).collect(Collectors.joining(","));

    private static final String TWO_FAKED = "-launcher fork -hosts 127.0.1.1,127.0.1.2";

    private final LoadJob wireup;
    private final LoadJob pooled;
    private final LoadJob hydra;
    private final LoadJob srun;
    private final LoadJob plugin;
    private final String hydrasMpiexec;
    private final String mpirun5;
    private final BenchPool pool;
    private final Pattern wanted;
    private final List<Plot.Bar> bars = new ArrayList<>();

    /** The options of the pool that the next rows need, if any. */
    private @Nullable String poolOptions;

    private interface Figure {
        double of(LoadJob launcher) throws IOException, InterruptedException;
    }

    private Benchmark(String ourMpiexec, String hydrasMpiexec, String pmiload, String rows, String mpirun5) {
        this.hydrasMpiexec = hydrasMpiexec;
        this.mpirun5 = mpirun5;
        pool = new BenchPool(Path.of(ourMpiexec));
        wanted = Pattern.compile(rows);
        wireup = new LoadJob("Wireup", List.of(ourMpiexec), pmiload);
        pooled = new LoadJob("Wireup", List.of(ourMpiexec), pmiload, pool.variables());
        hydra = new LoadJob("Hydra", List.of(hydrasMpiexec), pmiload);
        srun = new LoadJob("srun --mpi=pmi2", List.of("srun", "--quiet", "--mpi=pmi2"), pmiload);
        plugin = new LoadJob("Wireup", List.of("srun", "--quiet", "--mpi=wireup"), pmiload);
    }

    /**
     * The arguments are the paths of our mpiexec, Hydra's and pmiload, a pattern for the rows, Open MPI 5's mpirun, and
     * the file for the plot.
     */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        var benchmark = new Benchmark(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
        Comparison.printHeading();
        try {
            benchmark.launches();
            Files.writeString(Path.of(arguments[5]), Plot.svgOf(benchmark.bars));
            benchmark.poolOfOneNode();
            benchmark.coldJobs();
            benchmark.openMpi("4", 1.15);
            benchmark.openMpi("5", 1.0);
            benchmark.manyNodes();
            benchmark.encryption();
            benchmark.slurmPlugin();
        } finally {
            benchmark.pool.use(null);
        }
    }

    private void launches() throws IOException, InterruptedException {
        time("cold launch, 2 ranks, 1 init", 41, wireup, srun.with("-N 1"), whole(2, "1 init"), 1.5);
        poolOptions = ONE_NODE;
        time("pooled launch, 2 ranks", 201, pooled, hydra, whole(2, "1 init"), 1.0);
        time("pooled, 256 ranks, 1 exchange 200", 9, pooled, hydra, whole(256, "1 exchange 200"), 1.0);
        poolOptions = BenchPool.AUTOMATIC;
        var automatic = new LoadJob("Wireup", wireup.launcher(), wireup.pmiload(), pool.automaticVariables());
        time("launch with WIREUP_POOL=auto, 2 ranks", 201, automatic, hydra, whole(2, "1 init"), 0.9);
        poolOptions = TWO_FAKED;
        time(
                "pooled, 2 nodes x 32, 1 fence 100",
                15,
                pooled.with("-ppn 32"),
                hydra.with(TWO_FAKED + " -ppn 32"),
                whole(64, "1 fence 100"),
                0.9);
        poolOptions = FAKED;
        LoadJob fours = pooled.with("-ppn 4");
        LoadJob hydraFours = hydra.with(FAKED + " -ppn 4");
        time("pooled launch, 16 nodes x 4", 41, fours, hydraFours, whole(64, "1 init"), 1.0);
        time(
                "pooled, 16 nodes x 16, 2 exchange 200",
                7,
                pooled.with("-ppn 16"),
                hydra.with(FAKED + " -ppn 16"),
                whole(256, "2 exchange 200"),
                0.6);
        time("pooled, 16 nodes x 4, 1 fence 100", 15, fours, hydraFours, whole(64, "1 fence 100"), 1.0);
        time("pooled, 16 nodes x 4, 2 fence 100", 7, fours, srun.with("-N 16"), whole(64, "2 fence 100"), 0.12);
    }

    private void poolOfOneNode() throws IOException, InterruptedException {
        poolOptions = ONE_NODE;
        time(
                "pooled hello, 2 ranks, MPICH 5",
                11,
                pooled.running("spawner"),
                hydra.running("spawner"),
                whole(2, "rounds 0"),
                NO_TARGET);
        for (String version : List.of("4", "5")) {
            LoadJob ours = pooled.running("hello" + version);
            time(
                    "pooled hello, 4 ranks, Open MPI " + version,
                    7,
                    ours,
                    mpirunOf(version, ours),
                    whole(4, "rounds 0"),
                    0.9);
        }
        String python = Path.of(hydrasMpiexec).resolveSibling("python").toString();
        time(
                "pooled mpi4py hello, 2 ranks, MPICH 5",
                11,
                pooled,
                hydra,
                each -> each.timeOf(2, python, "-c", "from mpi4py import MPI"),
                1.0);
        time("pooled sh -c true, 2 ranks", 201, pooled, hydra, each -> each.timeOf(2, "sh", "-c", "true"), 1.2);
        timePerRank("pooled", pooled);
        forward("pooled", pooled, hydra, 1.0);
        if (isWanted("pooled soak")) {
            for (int job = 1; job <= SOAK_JOBS; job++) {
                pooled.time(2, "1 exchange 200");
                if (job == SOAK_JOBS / 10 || job % (SOAK_JOBS / 2) == 0) {
                    List<ProcessHandle> all = pool.processes();
                    System.out.printf(
                            Locale.ROOT,
                            "pooled soak, after %d jobs: %.1f MB (PSS), %d descriptors%n",
                            job,
                            Processes.megabytes(all),
                            Processes.descriptors(all));
                }
            }
        }
    }

    private void coldJobs() throws IOException, InterruptedException {
        poolOptions = null;
        time("cold launch beside Hydra, 2 ranks", 21, wireup, hydra, whole(2, "1 init"), 12);
        timeRestart("pmi");
        timeRestart("pmix");
        time(
                "cold hello, 2 ranks, MPICH 5",
                11,
                wireup.running("spawner"),
                hydra.running("spawner"),
                whole(2, "rounds 0"),
                1.15);
        time(
                "cold, 256 ranks, 1 exchange 200: first fence to last",
                7,
                wireup,
                hydra,
                each -> each.time(256, "1 exchange 200").exchangeMillis(),
                1.1);
        time("cold, 256 ranks, 1 exchange 200: the whole job", 7, wireup, hydra, whole(256, "1 exchange 200"), 1.25);
        time(
                "cold spawn and disconnect, 1 child, MPICH 5",
                3,
                wireup.running("spawner"),
                hydra.running("spawner"),
                each -> each.time(1, "rounds " + SPAWN_ROUNDS).exchangeMillis() / SPAWN_ROUNDS,
                1.0);
        timePerRank("cold", wireup);
        forward("cold", wireup, hydra, 1.0);
        LoadJob ours = wireup.with("-launcher fork -hosts 127.0.1.1");
        LoadJob theirs = hydra.with("-launcher fork -hosts 127.0.1.1");
        forward("cold, through a daemon", ours, theirs, 1.3);
        print(new Comparison(
                "cold daemon's memory (PSS), 64 ranks",
                1,
                () -> ours.idle(64).megabytes(),
                "Hydra",
                () -> theirs.idle(64).megabytes(),
                "MB",
                new Comparison.Target(60, true)));
        print(new Comparison(
                "cold daemon's CPU time, idle",
                1,
                () -> ours.idle(64).cpuMillisPerSecond(),
                "Hydra",
                () -> theirs.idle(64).cpuMillisPerSecond(),
                "ms/s",
                Comparison.Target.NONE));
    }

    private void openMpi(String version, double target) throws IOException, InterruptedException {
        LoadJob ours = wireup.running("hello" + version);
        time(
                "cold hello, 4 ranks, Open MPI " + version,
                7,
                ours,
                mpirunOf(version, ours),
                whole(4, "rounds 0"),
                target);
    }

    private LoadJob mpirunOf(String version, LoadJob ours) {
        String mpirun = version.equals("4") ? "mpirun.openmpi" : mpirun5;
        return new LoadJob(
                "Open MPI " + version, List.of(mpirun, "--oversubscribe", "--allow-run-as-root"), ours.pmiload());
    }

    private void manyNodes() throws IOException, InterruptedException {
        time(
                "cold daemons: warm fence round, 16 nodes x 4",
                3,
                wireup.with(FAKED + " -ppn 4"),
                srun.with("-N 16"),
                Benchmark::warmRound,
                0.2);
        time(
                "srun --mpi=wireup: warm fence round, 16 nodes x 4",
                3,
                plugin.with("-N 16"),
                srun.with("-N 16"),
                Benchmark::warmRound,
                0.2);
    }

    private void encryption() throws IOException, InterruptedException {
        poolOptions = null;
        for (Comparison row : EncryptionCosts.of(wireup)) {
            print(row);
        }
    }

    private void slurmPlugin() throws IOException, InterruptedException {
        LoadJob ours = plugin.with("-N 1");
        LoadJob pmi2 = srun.with("-N 1");
        var pmix = new LoadJob("srun --mpi=pmix", List.of("srun", "--quiet", "--mpi=pmix", "-N", "1"), srun.pmiload());
        time("srun --mpi=wireup: launch, 2 ranks on one node", 21, ours, pmi2, whole(2, "1 init"), 2.0);
        Figure hello = whole(4, "rounds 0");
        time(
                "srun --mpi=wireup: hello, 4 ranks, MPICH 5",
                11,
                ours.running("spawner"),
                pmi2.running("spawner"),
                hello,
                1.2);
        time(
                "srun --mpi=wireup: hello, 4 ranks, Open MPI 4",
                11,
                ours.running("hello4"),
                pmix.running("hello4"),
                hello,
                1.2);
        LoadJob byDefault = srunOf("Wireup", "SLURM_CONF_WITH_DEFAULT");
        LoadJob plain = srunOf("no plugin", "SLURM_CONF_WITHOUT_PLUGIN");
        time("srun true, with MpiDefault=wireup", 41, byDefault, plain, each -> each.timeOf(1, "true"), 1.1);
        time(
                "srun sh -c true, with MpiDefault=wireup",
                41,
                byDefault,
                plain,
                each -> each.timeOf(1, "sh", "-c", "true"),
                1.1);
    }

    /** In the cluster whose configuration that variable names. */
    private LoadJob srunOf(String name, String variable) {
        String configuration = Objects.requireNonNull(System.getenv(variable), variable);
        return new LoadJob(name, List.of("srun", "--quiet"), srun.pmiload(), Map.of("SLURM_CONF", configuration));
    }

    /** From a failure to the next, which is more than from the last rank's end to the next one's start. */
    private void timeRestart(String protocol) throws IOException, InterruptedException {
        LoadJob cold = wireup.with("--pmi " + protocol);
        LoadJob restarting = cold.with("--max-restarts " + RESTARTS).withoutStderr();
        String failUntil = "test $WIREUP_RESTART_COUNT = $0";
        print(new Comparison(
                "a restart, 2 ranks, --pmi " + protocol,
                5,
                () -> (restarting.timeOf(2, "sh", "-c", failUntil, "" + RESTARTS)
                                - restarting.timeOf(2, "sh", "-c", failUntil, "0"))
                        / RESTARTS,
                "a cold launch",
                () -> cold.timeOf(2, "sh", "-c", "true"),
                "ms",
                new Comparison.Target(1.0, false)));
    }

    private void timePerRank(String kind, LoadJob job) throws IOException, InterruptedException {
        print(new Comparison(
                kind + ", launch time for each of 2,048 ranks",
                5,
                () -> job.time(2048, "1 hold 0").wholeMillis() / 2048,
                "64 ranks",
                () -> job.time(64, "1 hold 0").wholeMillis() / 64,
                "ms",
                Comparison.Target.NONE));
    }

    private void forward(String kind, LoadJob ours, LoadJob peer, double target)
            throws IOException, InterruptedException {
        time(kind + ", 1 GB of lines from 2 ranks", 5, ours, peer, each -> each.forward(2, 1000), target);
    }

    private void time(String work, int runs, LoadJob ours, LoadJob peer, Figure millis, double ratio)
            throws IOException, InterruptedException {
        print(new Comparison(
                work,
                runs,
                () -> millis.of(ours),
                peer.name(),
                () -> millis.of(peer),
                "ms",
                new Comparison.Target(ratio, false)));
    }

    private void print(Comparison row) throws IOException, InterruptedException {
        if (isWanted(row.work())) {
            bars.add(new Plot.Bar(row.work() + " (" + row.peerName() + ")", row.print()));
        }
    }

    private boolean isWanted(String work) throws IOException, InterruptedException {
        boolean matches = wanted.matcher(work).find();
        if (matches) {
            pool.use(poolOptions);
        }
        return matches;
    }

    private static Figure whole(int ranks, String work) {
        return each -> each.time(ranks, work).wholeMillis();
    }

    /** Slurm has no compiler to wait for, and its rounds are long. */
    private static double warmRound(LoadJob launcher) throws IOException, InterruptedException {
        int rounds = launcher.name().equals("Wireup") ? 500 : 50;
        return launcher.time(64, "2 warm " + rounds).exchangeMillis() / rounds;
    }
}
