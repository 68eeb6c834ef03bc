package dev.wireup.harness.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.job.NodeSupervisor;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.member.TreeMember;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A daemon with the production agent and node supervisor, and with ranks that follow a script. */
final class SimulatedNode implements TreeMember.Listener {
    final String name;
    final Machine machine;
    final Set<Rank> running = new LinkedHashSet<>();
    private final JobOrdering job;
    private final TreeMember tree;
    private final NodeSupervisor supervisor;
    private final Map<Integer, Share> shares = new HashMap<>();
    private int started;
    private long endingSince = Long.MAX_VALUE;
    private Runnable onEmpty = () -> {};

    SimulatedNode(JobOrdering job, String name, Machine machine) {
        this.job = job;
        this.name = name;
        this.machine = machine;
        tree = new TreeMember(machine, machine);
        tree.open(ChannelIds.ORDERS, this);
        supervisor = new NodeSupervisor(job.settings, (delay, action) -> {
            endingSince = Math.min(endingSince, job.clock.nanos());
            machine.schedule(delay, action);
        });
    }

    void join() {
        tree.join(name, Duration.ofSeconds(10));
    }

    /** The only plain order is to quit. */
    @Override
    public void onMessage(byte[] payload) {
        tree.whenChildless(() -> machine.schedule(Duration.ofMillis(100), () -> {
            tree.whenChildless(() -> {});
            tree.leave();
        }));
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer answer) {
        job.orders.get(new PayloadReader(payload).number()).accept(this, text -> answer.send(text.getBytes(UTF_8)));
    }

    @Override
    public void onRootLost(String reason) {
        supervisor.end();
    }

    void start(StepIdentity step, RangeSet ranks, String program, Consumer<String> answer) {
        shares.put(step.id(), new Share(step, ranks, program, answer));
    }

    void end() {
        supervisor.end();
    }

    void clear(int step, Runnable done) {
        running.removeIf(rank -> rank.share.step.id() == step);
        Optional.ofNullable(shares.remove(step)).ifPresent(share -> share.core.close());
        done.run();
        checkEmpty();
    }

    void endAttempt(Runnable done) {
        List.copyOf(running).forEach(rank -> rank.exit(new Exit(0, Signal.TERM.number())));
        shares.values().forEach(share -> share.over = true);
        machine.schedule(Duration.ofSeconds(1), () -> {
            assertThat(running).as("ranks that have outlived their attempt").isEmpty();
            shares.values().forEach(share -> share.core.close());
            shares.clear();
            done.run();
        });
    }

    void whenEmpty(Runnable action) {
        onEmpty = action;
        checkEmpty();
    }

    private void checkEmpty() {
        if (running.isEmpty()) {
            Runnable action = onEmpty;
            onEmpty = () -> {};
            action.run();
        }
    }

    private final class Share implements NodeCore.Observer {
        private final StepIdentity step;
        private final String program;
        private final Consumer<String> answer;
        private final List<LocalRank> ranks;
        private final NodeCore core;
        private boolean over;

        Share(StepIdentity step, RangeSet numbers, String program, Consumer<String> answer) {
            this.step = step;
            this.program = program;
            this.answer = answer;
            ranks = numbers.toBits().stream()
                    .mapToObj(rank -> new LocalRank(rank, 0))
                    .toList();
            core = new NodeCore(step, name, ranks, tree, machine, this);
        }

        @Override
        public void onJoined(boolean spawned) {
            // The node of rank 0 lacks that program, and the others may have started it by then.
            if (over) {
                answer.accept("the job is ending");
            } else if (program.equals(JobOrdering.MISSING) && ranks.get(0).rank() == 0) {
                answer.accept("it is missing");
            } else {
                ranks.forEach(rank -> new Rank(this, rank).start());
                answer.accept("");
            }
        }

        @Override
        public void onRejected(String reason) {}

        @Override
        public void onFailed(Failure failure) {
            if (step.id() == 0 && job.settings.recovery().maxRestarts() == 0) {
                supervisor.onFailed(SimulatedJobRoot.causeOf(failure));
            }
        }

        @Override
        public void onDismissed() {}
    }

    /** It fences, may spawn, fences again and ends, unless the job has a fault for it. */
    final class Rank implements NodeSupervisor.Task {
        private final Share share;
        private final LocalRank rank;
        private final int pid = ++started;
        private final boolean deaf = job.random.nextInt(5) == 0;

        private Rank(Share share, LocalRank rank) {
            this.share = share;
            this.rank = rank;
        }

        private void start() {
            running.add(this);
            supervisor.onStarted(pid, this);
            share.core.onStarted(rank, pid);
            ask(new Request.Init(1, 1), greeted -> fence(() -> spawn(() -> fence(this::finish))));
        }

        private void fence(Runnable next) {
            int step = share.step.id();
            int number = rank.rank();
            Predicate<Cause> itself = cause -> cause.step() == step
                    && cause.rank() == number
                    && cause.host().equals(name);
            switch (share.program.equals(JobOrdering.MISSING) ? JobOrdering.RankFault.NONE : job.nextRankFault(step)) {
                case NONE -> ask(new Request.Fence(null), released -> next.run());
                case EXITS -> job.strike(itself.and(cause -> cause.status() == 3), () -> exit(new Exit(3, 0)));
                case ABORTS ->
                    job.strike(
                            itself.and(cause -> cause.status() == 7), () -> ask(new Request.Abort(7, ""), never -> {}));
                case DESERTS -> job.strike(itself.and(cause -> cause.kind().equals("missing_rank")), this::finish);
                case STALLS ->
                    job.strike(
                            cause -> cause.step() == step
                                    && cause.kind().equals("fence_timeout")
                                    && cause.message().contains(" on " + name),
                            () -> {});
            }
        }

        private void spawn(Runnable next) {
            Optional<Request.Spawn> wish =
                    share.program.equals(JobOrdering.MISSING) ? Optional.empty() : job.nextSpawn();
            wish.ifPresentOrElse(
                    spawn -> {
                        List<Reply> replies = job.repliesTo(spawn);
                        ask(spawn, reply -> {
                            replies.add(reply);
                            next.run();
                        });
                    },
                    next);
        }

        private void finish() {
            ask(Request.Simple.FINALIZE, done -> exit(new Exit(0, 0)));
        }

        private void ask(Request request, Consumer<Reply> next) {
            later(() -> share.core.onRequest(rank, request, next));
        }

        private void exit(Exit exit) {
            later(() -> {
                running.remove(this);
                supervisor.onExited(pid, () -> false);
                share.core.onExit(rank, exit);
                checkEmpty();
            });
        }

        private void later(Runnable action) {
            machine.schedule(job.someDelay(), () -> {
                if (running.contains(this)) {
                    action.run();
                }
            });
        }

        @Override
        public void end(Signal signal) {
            if (signal == Signal.KILL) {
                job.graces.add(Duration.ofNanos(job.clock.nanos() - endingSince));
            }
            if (signal == Signal.KILL || !deaf) {
                exit(new Exit(0, signal.number()));
            }
        }

        @Override
        public void signal(int number) {
            throw new AssertionError("no rank asks for a signal");
        }
    }
}
