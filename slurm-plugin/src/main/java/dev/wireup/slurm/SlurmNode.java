package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.NodeSupervisor;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.tree.service.MemberService;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** A step's agent on one node, beside slurmstepd. helper/node.c describes what it is told, and what it answers. */
final class SlurmNode {
    /** Well within the time that slurmstepd waits for an answer. */
    private static final Duration BUSY_INTERVAL = Duration.ofSeconds(1);

    private final PluginArguments arguments;
    private final Map<String, String> environment;
    private final JobSettings settings;
    private final NodeSupervisor tasks;
    private final ServerSocketChannel listener;
    private final SocketChannel gate;
    private final SocketChannel helper;
    private final BufferedReader lines;
    private final int stepNumber;
    private final List<Integer> ranks;
    private final Map<Integer, Long> pidsByRank = new HashMap<>();
    /** The first rank of this node's component, or -1 while no task has told us. */
    private int offset;

    SlurmNode(PluginArguments arguments) throws IOException, UsageException {
        this.arguments = arguments;
        listener = (ServerSocketChannel) System.inheritedChannel();
        // Whoever sees the gate close reads the setup file next, so on an error it closes only with this JVM.
        gate = listener.accept();
        helper = listener.accept();
        lines = new BufferedReader(Channels.newReader(helper, ISO_8859_1));
        environment = arguments.environment();
        settings = arguments.settings();
        tasks = new NodeSupervisor(settings);
        stepNumber = ChildStep.in(environment).map(ChildStep::number).orElse(0);
        ranks = new ArrayList<>(arguments.ranks());
        offset = arguments.componentSize() == arguments.size() ? 0 : -1;
    }

    void run() throws IOException {
        if (arguments.rootPort() == 0) {
            throw new IOException(
                    "the step has no root beside srun, which found no free port, hit a ulimit or ran with --async");
        }
        Embedding.Lease<MemberService> tree =
                Embeddings.memberOf(arguments.ticket(), arguments.nodeName(), srunOf(arguments));
        RootChannel root = RootChannel.at(tree.service());
        if (stepNumber == 0) {
            root.watchChildren();
        }
        awaitTasks();
        NodePrograms programs = NodePrograms.of(arguments, environment, offset, root);
        var own = new StepOnNode(arguments.ticket(), programs, environment, pidsByRank);
        NodeSpec spec = NodeSpec.of(arguments.nodeName(), ranks)
                .withAppnums(programs.appnums())
                .withListener(listener);
        boolean complete = false;
        try (NodeStep step = tasks.join(
                arguments.ticket(), spec, own.linkage(), Embeddings.at(tree.service(), own, tasks.monitoring()))) {
            setTasksUp(step, programs);
            complete = serve(step, root);
            // The end of srun's own step may end the allocation.
            while (complete && !root.awaitChildren(BUSY_INTERVAL)) {
                say("busy");
            }
        } catch (IOException e) {
            if (!Embeddings.cameTooLate(e)) {
                throw e;
            }
            giveUp();
        } finally {
            tree.release().run();
            own.removeFiles();
        }
        if (complete) {
            say("clean");
        }
    }

    /** For a node where Slurm could not start the tasks. Joining and leaving makes the root name it at once. */
    static void resign(PluginArguments arguments) throws IOException {
        // Only a task is told its rank in a heterogeneous step.
        if (arguments.componentSize() == arguments.size()) {
            NodeSpec spec = NodeSpec.of(arguments.nodeName(), arguments.ranks()).reachingRootAt(srunOf(arguments));
            new MpiPlugin()
                    .stepdPrefork(arguments.ticket(), spec.withPmiPort(), failure -> {})
                    .close();
        }
    }

    /** slurmd sets this to the address that srun's request came from. */
    private static InetAddress srunOf(PluginArguments arguments) throws IOException {
        return InetAddress.getByName(arguments.environment().get("SLURM_SRUN_COMM_HOST"));
    }

    private void awaitTasks() throws IOException {
        for (String line = lines.readLine(); !"begin".equals(line); line = lines.readLine()) {
            if (line == null) {
                throw new IOException("slurmstepd has gone");
            }
            String[] words = line.split(" ", -1);
            int local = Integer.parseInt(words[1]);
            long pid = Long.parseLong(words[2]);
            int rank = Integer.parseInt(words[3]);
            offset = rank - ranks.get(local);
            pidsByRank.put(rank, pid);
            // One that waits at the gate is told there to give up.
            if (arguments.stoodBy()) {
                tasks.onStarted(local, pid);
            }
        }
        if (offset < 0) {
            throw new IOException("Slurm has started none of its tasks");
        }
        ranks.replaceAll(rank -> rank + offset);
    }

    private void setTasksUp(NodeStep step, NodePrograms programs) throws IOException {
        boolean good = step.ready().toCompletableFuture().join();
        for (int local = 0; local < ranks.size(); local++) {
            Long pid = pidsByRank.get(ranks.get(local));
            if (pid != null) {
                step.taskStarted(local, pid);
            }
            if (pid != null && good && !arguments.stoodBy()) {
                tasks.onStarted(local, pid);
            }
        }
        int pmixPort = 0;
        if (!good) {
            giveUp();
        } else if (arguments.stoodBy()) {
            for (int local = 0; local < ranks.size(); local++) {
                say("attach " + local + " " + new String(step.stepdTask(local).preamble(), ISO_8859_1).strip());
            }
            String server = step.stepdTask(0).variables().getOrDefault("PMIX_SERVER_URI2", ":0");
            pmixPort = Integer.parseInt(server.substring(server.lastIndexOf(':') + 1));
        } else {
            Files.writeString(SlurmMain.MESSAGES, TaskSetups.of(step, programs.variables(), environment), ISO_8859_1);
        }
        gate.close();
        say("ready " + pmixPort);
    }

    private void giveUp() throws IOException {
        Files.writeString(SlurmMain.MESSAGES, TaskSetups.toGiveUp(ranks.size()));
        tasks.end();
    }

    /** Answers every exit but the last. Returns false if slurmstepd has gone before that. */
    private boolean serve(NodeStep step, RootChannel root) throws IOException {
        BatchSystem slurm = BatchSystem.of(environment);
        int running = ranks.size();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.split(" ", -1);
            int local = Integer.parseInt(words[1]);
            int waitStatus = Integer.parseInt(words[2]);
            int rank = ranks.get(local);
            tasks.onExited(local, () -> slurm.cancellationBehindExit(waitStatus).isPresent());
            tasks.monitoring()
                    .noteUsage(pidsByRank.getOrDefault(rank, 0L), Long.parseLong(words[3]), Long.parseLong(words[4]));
            if (!words[5].isEmpty() && (waitStatus != 0 || settings.files().any())) {
                root.sendTail(stepNumber, rank, waitStatus != 0, HexFormat.of().parseHex(words[5]));
            }
            step.taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
            if (--running == 0) {
                return true;
            }
            say("heard");
        }
        return false;
    }

    private void say(String line) throws IOException {
        helper.write(ByteBuffer.wrap(line.concat("\n").getBytes(ISO_8859_1)));
    }
}
