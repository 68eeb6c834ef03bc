package dev.wireup.supervisor.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.AddedHosts;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.status.Diagnosis;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A supervisor with no clock, thread or process. It notes what is done, and when, in {@link #log}. */
class ScriptedJob implements Mailbox.Clock, JobRoot, Tasks, JobOutput {
    static final LaunchSpec.Program APP =
            new LaunchSpec.Program(2, List.of("app"), "", "", Optional.empty(), Map.of(), "");

    final List<String> log = new ArrayList<>();
    final Mailbox mailbox = new Mailbox(this);
    /** By step, as are the next. */
    final List<JobRoot.Listener> listeners = new ArrayList<>();

    final List<Consumer<String>> refusers = new ArrayList<>();
    final Supervisor supervisor;
    final JobFacts facts;
    Runnable kill;
    List<String> lastLines = List.of();
    List<RankRecord> records = List.of();
    Optional<RankStateCollector.Running> running = Optional.empty();
    Diagnosis why = Diagnosis.NONE;
    long written;
    int writtenInALook;
    boolean canSpawn = true;
    boolean readerStaysAway;
    private final TreeMap<Long, Runnable> script = new TreeMap<>();
    private final SpawnPlanner planner;
    private long now;

    ScriptedJob(Map<String, String> variables, Duration timeout) throws UsageException {
        var plan = new StepPlan(0, 2, List.of(APP), new TreeMap<>(Map.of(0, RangeSet.below(2))));
        facts = new JobFacts("srun", 7, "app", "head", "/", 0, timeout, JobSettings.of(variables, Map.of()), plan);
        planner = new SpawnPlanner(facts, clusterOf("a", "b"), (path, limit) -> {
            throw new IOException("no such file");
        });
        supervisor = new Supervisor(facts, this, this, mailbox);
    }

    private static ClusterSpec clusterOf(String... hosts) {
        List<Occupancy.HostSlots> allHosts = Stream.of(hosts)
                .map(name -> new Occupancy.HostSlots(new Host(name, ""), 2, Integer.MAX_VALUE))
                .toList();
        return new ClusterSpec(
                List.of(),
                allHosts,
                ClusterSpec.Launcher.SSH,
                BatchSystem.NONE,
                null,
                "",
                Shape.FLAT,
                Duration.ZERO,
                Duration.ZERO,
                Optional.empty(),
                Optional.empty(),
                new AddedHosts(host -> {
                    throw new UsageException("this job cannot add " + host.name());
                }));
    }

    /** One event for each second. */
    ScriptedJob at(int second, Runnable event) {
        assertThat(script.put(TimeUnit.SECONDS.toNanos(second), event)).isNull();
        return this;
    }

    int run() throws InterruptedException {
        return supervisor.run(this);
    }

    void fail(int step, String kind, int status) {
        listeners.get(step).onFailed(new Cause(kind, status, "rank 1 on a: " + kind, 0, 1, "a", 0));
    }

    void reach(int step, StepStage stage) {
        listeners.get(step).onStage(stage);
    }

    void spawn(int parent, Map<String, String> info) {
        var program = new SpawnRequest.Program(2, List.of("child"), info);
        listeners
                .get(parent)
                .onSpawn(new Spawn(
                        0,
                        List.of(program),
                        this::open,
                        step -> note("accept " + step.ticket()),
                        why -> note("refuse: " + why)));
    }

    private void note(String what) {
        log.add(TimeUnit.NANOSECONDS.toSeconds(now) + " " + what);
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public Runnable poll(BlockingQueue<Runnable> events, long nanos) {
        if (!script.isEmpty() && script.firstKey() - now <= nanos) {
            now = script.firstKey();
            return script.pollFirstEntry().getValue();
        }
        assertThat(nanos).as("a wait with no end, after %s", log).isLessThan(Long.MAX_VALUE);
        now += nanos;
        return null;
    }

    @Override
    public void runAside(Runnable work) {
        work.run();
    }

    private Step open(JobRoot.Listener listener) {
        String ticket = "t" + listeners.size();
        listeners.add(listener);
        return new Step() {
            @Override
            public String ticket() {
                return ticket;
            }

            @Override
            public Optional<Cause> conclude() {
                note("close " + ticket);
                return Optional.empty();
            }
        };
    }

    @Override
    public Step open(JobRoot.Listener listener, JobOutput output, Runnable given) {
        kill = given;
        return open(listener);
    }

    @Override
    public Step reopen(int size, JobRoot.Listener listener) {
        return open(listener);
    }

    @Override
    public void noteEnding() {}

    @Override
    public Optional<RankStateCollector.Running> running() {
        return running;
    }

    @Override
    public Diagnosis why() {
        written += writtenInALook;
        return why;
    }

    @Override
    public Diagnosis latestWhy() {
        return why;
    }

    @Override
    public long bytesWritten() {
        return written;
    }

    @Override
    public String stacks() {
        return "main";
    }

    @Override
    public Optional<String> hintAbout(int step, int rank) {
        return Optional.empty();
    }

    @Override
    public void stop() {}

    @Override
    public List<List<RankRecord>> records() {
        return List.of(records);
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        refusers.add(onRefused);
        note("start " + ticket + " " + step.ranksByNode());
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        mailbox.await(() -> !hasSteps.getAsBoolean() || supervisor.termination().isGraceOver());
    }

    @Override
    public void askToEnd(Signal signal) {
        note(signal.name());
    }

    @Override
    public Optional<SpawnPlanner> planner() {
        return Optional.of(planner).filter(unused -> canSpawn);
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        note("clear " + step.number());
        mailbox.post(done);
    }

    @Override
    public void trace(String line) {
        note("say " + line);
    }

    @Override
    public void print(boolean toStderr, String text) {
        note("print " + text);
    }

    @Override
    public List<String> lastLinesOf(int step, int rank) {
        return lastLines;
    }

    @Override
    public void drain(Runnable done) {
        if (!readerStaysAway) {
            done.run();
        }
    }
}
