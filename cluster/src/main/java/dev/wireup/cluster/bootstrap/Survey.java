package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.root.TreeRoot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Starts a job's daemons before its ranks have places, and asks each what its host has. The job then takes the same
 * daemons over. Main thread only.
 */
public final class Survey {
    private final ClusterSpec spec;
    private final Caller caller;
    private final JobTree tree;
    private final JobControl control;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final BitSet present = new BitSet();
    private final List<List<String>> commands = new ArrayList<>();
    private Consumer<List<String>> onCommand = commands::add;
    private boolean dismissed;

    /** Starts nothing yet. */
    public Survey(JobSpec job, JobContext context, JobTree tree, JobControl control) throws IOException {
        spec = job.cluster();
        this.tree = tree;
        this.control = control;
        caller = context.caller();
        daemons = new DaemonChannel(tree.service(), spec.allHosts().size(), new Reports());
        bootstrap = tree.bootstrap(
                new DaemonCommands(
                        spec, caller, false, job.settings().recovery().outlivesNodes()),
                job.settings().ports(),
                context,
                daemons,
                control,
                command -> onCommand.accept(command));
        bootstrap.sendOnly(SentVariables.of(job.launch()));
    }

    /** The reports by the hosts' keys. They are incomplete if the job has a cause to end. */
    public Map<String, PartCounts> run(Scope scope) throws InterruptedException {
        Termination termination = control.termination();
        var reports = new HashMap<String, PartCounts>();
        bootstrap.run();
        if (!termination.hasCause()) {
            daemons.ask(
                    RangeSet.of(present),
                    new Order.Describe(caller.shell().directory(), caller.cpus(), scope),
                    spec.joinTimeout(),
                    answers -> control.mailbox().post(() -> take(answers, reports)));
        }
        control.mailbox().await(() -> termination.hasCause() || !reports.isEmpty());
        return reports;
    }

    /** For a job that will not run on these daemons. */
    public void dismiss() throws InterruptedException {
        dismissed = true;
        bootstrap.dismiss(() -> present);
    }

    /** The tree for the job, whose hosts are the same and in the same order. */
    public JobTree handOver() {
        return new JobTree(tree.service(), new Running(bootstrap.source()), this);
    }

    DaemonChannel daemons() {
        return daemons;
    }

    /** The listener is told each command that starts a daemon, and first those that have run. */
    void tellCommandsTo(Consumer<List<String>> listener) {
        onCommand = listener;
        commands.forEach(listener);
    }

    private void take(Map<Integer, String> answers, Map<String, PartCounts> reports) {
        for (int member = 1; member <= spec.nodes().size(); member++) {
            Host host = spec.hostOf(member);
            try {
                reports.put(host.key(), PartCounts.parse(answers.getOrDefault(member, "its daemon does not answer")));
            } catch (IOException e) {
                bootstrap.fail(host.name(), "cannot place ranks on " + host.name() + ": " + e.getMessage());
            }
        }
    }

    /** A source whose first daemons are in the tree already. */
    private record Running(DaemonSource source) implements DaemonSource {
        @Override
        public void start(DaemonBootstrap job, int member, Consumer<String> onEnded) {
            source.start(job, member, onEnded);
        }

        @Override
        public void startAll(DaemonBootstrap job) {}

        @Override
        public String lastWordsOf(int member) {
            return source.lastWordsOf(member);
        }

        @Override
        public void stop(DaemonBootstrap job, BitSet quit) throws InterruptedException {
            source.stop(job, quit);
        }
    }

    /** On the agent's thread. */
    private final class Reports implements TreeRoot.Listener {
        @Override
        public void onMessage(int member, byte[] payload) {
            DaemonEvent report = DaemonEventCodec.decode(payload);
            control.mailbox().post(() -> {
                if (report instanceof DaemonEvent.Failed failed) {
                    control.termination().fail(failed.cause());
                }
                bootstrap.onReport(report);
            });
        }

        @Override
        public void onMemberAttached(int member) {
            control.mailbox().post(() -> {
                present.set(member);
                bootstrap.onAttached(member);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            control.mailbox().post(() -> {
                present.clear(member);
                if (!dismissed) {
                    control.termination().fail(bootstrap.lossOf(member, reason));
                }
            });
        }
    }
}
