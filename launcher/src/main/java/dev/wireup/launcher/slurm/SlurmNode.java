package dev.wireup.launcher.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.launcher.control.SlurmCancellation;
import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.spec.Diagnostics;
import dev.wireup.pmix.node.Hosting;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeHost;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.stepd.tree.SharedTree;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.stepd.watch.Watchers;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A step's agent on one node, beside slurmstepd. stepd.c describes what the two say. */
final class SlurmNode implements NodeHost {
    private final Tasks tasks = new Tasks();
    private volatile @Nullable Path serverFolder;

    void run(Assignment assignment) throws IOException, UsageException {
        var listener = (ServerSocketChannel) System.inheritedChannel();
        // Whoever sees these close reads the setup file next, so on an error they close only with this JVM.
        SocketChannel control = listener.accept();
        SocketChannel gate = listener.accept();
        Map<String, String> environment = assignment.environment();
        List<Integer> ranks = assignment.ranks();
        NodeSpec spec = withProtocols(specOf(assignment).withListener(listener), assignment);
        Recording recording = Diagnostics.of(environment).recording();
        var watchers = new Watchers(() -> recording, null);
        // The library, like the JVM, is the admin's choice.
        MpiPlugin plugin = SharedTree.pluginWith(
                () -> new Hosting(
                        serverFolder(assignment),
                        Hosting.SHARED_MEMORY,
                        Hosting.librariesFor(Map.of()),
                        Set.of(),
                        server -> {}),
                watchers);
        boolean complete;
        try (NodeStep step = plugin.stepdPrefork(assignment.ticket(), spec, this)) {
            boolean good = step.ready().toCompletableFuture().join();
            Files.writeString(
                    SlurmMain.MESSAGES,
                    good ? TaskSetups.of(step, ranks.size(), environment) : TaskSetups.toGiveUp(ranks.size()),
                    ISO_8859_1);
            gate.close();
            complete = serve(control, step, ranks.size(), new SlurmCancellation(environment), watchers);
        } catch (IOException e) {
            if (!SharedTree.cameTooLate(e)) {
                throw e;
            }
            Files.writeString(SlurmMain.MESSAGES, TaskSetups.toGiveUp(ranks.size()));
            return;
        }
        if (serverFolder != null) {
            Leftovers.removeFolder(serverFolder);
        }
        if (complete) {
            control.write(ByteBuffer.allocate(2));
        }
    }

    @Override
    public void stepFailed(StepFailure failure) {
        tasks.end();
    }

    @Override
    public void signalRequested(int localRank, int signal) {
        tasks.signal(localRank, signal);
    }

    /** For a node where Slurm could not start the tasks. Joining and leaving makes the root name it at once. */
    static void resign(Assignment assignment) throws IOException {
        new MpiPlugin()
                .stepdPrefork(assignment.ticket(), specOf(assignment).withPmiPort(), failure -> {})
                .close();
    }

    private String serverFolder(Assignment assignment) throws IOException {
        Path folder = Leftovers.makeFolderFor(assignment.ticket());
        serverFolder = folder;
        return folder.toString();
    }

    private static NodeSpec specOf(Assignment assignment) throws IOException {
        // slurmd sets this to the address that srun's request came from.
        InetAddress srun = InetAddress.getByName(assignment.environment().get("SLURM_SRUN_COMM_HOST"));
        return NodeSpec.of(assignment.nodeName(), assignment.ranks()).reachingRootAt(srun);
    }

    private static NodeSpec withProtocols(NodeSpec spec, Assignment assignment) throws UsageException {
        Map<String, String> environment = assignment.environment();
        List<String> files = SearchPath.candidates(assignment.program(), SearchPath.of(environment, Map.of()));
        Linkage linkage = Linkage.of(assignment.directory(), files);
        return switch (assignment.protocol()) {
            case PMI -> linkage.withholdFrom(spec, "WIREUP_PMI=pmi withholds that");
            case PMIX -> spec.withPmix(true);
            default -> linkage.offerTo(spec);
        };
    }

    /** Answers every exit but the last. Returns false if slurmstepd has gone before that. */
    private boolean serve(
            SocketChannel control, NodeStep step, int count, SlurmCancellation cancellation, Watchers watchers)
            throws IOException {
        var lines = new BufferedReader(Channels.newReader(control, ISO_8859_1));
        int running = count;
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.split(" ", -1);
            int local = Integer.parseInt(words[1]);
            if (words[0].equals("started")) {
                long pid = Long.parseLong(words[2]);
                tasks.onStarted(local, pid);
                step.taskStarted(local, pid);
                continue;
            }
            int waitStatus = Integer.parseInt(words[2]);
            tasks.onExited(local);
            if (!tasks.isEnding() && cancellation.behindExit(waitStatus).isPresent()) {
                watchers.noteCancelled();
            }
            step.taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
            if (--running == 0) {
                return true;
            }
            control.write(ByteBuffer.allocate(1));
        }

        return false;
    }
}
