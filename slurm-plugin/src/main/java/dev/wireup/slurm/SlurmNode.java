package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.NodeSupervisor;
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
import org.jspecify.annotations.Nullable;

/** A step's agent on one node, beside slurmstepd. stepd.c describes what the two say. */
final class SlurmNode {
    private volatile @Nullable Path serverFolder;

    void run(PluginArguments arguments) throws IOException, UsageException {
        var listener = (ServerSocketChannel) System.inheritedChannel();
        // Whoever sees these close reads the setup file next, so on an error they close only with this JVM.
        SocketChannel control = listener.accept();
        SocketChannel gate = listener.accept();
        Map<String, String> environment = arguments.environment();
        List<Integer> ranks = arguments.ranks();
        var tasks = new NodeSupervisor(arguments.settings());
        var command = new NodeSupervisor.Command(List.of(arguments.program()), arguments.directory(), environment);
        boolean complete;
        try (NodeStep step = tasks.join(
                arguments.ticket(), specOf(arguments).withListener(listener), command, () -> serverFolder(arguments))) {
            boolean good = step.ready().toCompletableFuture().join();
            Files.writeString(
                    SlurmMain.MESSAGES,
                    good ? TaskSetups.of(step, ranks.size(), environment) : TaskSetups.toGiveUp(ranks.size()),
                    ISO_8859_1);
            gate.close();
            complete = serve(control, step, ranks.size(), BatchSystem.of(environment), tasks);
        } catch (IOException e) {
            if (!Embeddings.cameTooLate(e)) {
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

    /** For a node where Slurm could not start the tasks. Joining and leaving makes the root name it at once. */
    static void resign(PluginArguments arguments) throws IOException {
        new MpiPlugin()
                .stepdPrefork(arguments.ticket(), specOf(arguments).withPmiPort(), failure -> {})
                .close();
    }

    private String serverFolder(PluginArguments arguments) throws IOException {
        Path folder = Leftovers.makeFolderFor(arguments.ticket());
        serverFolder = folder;
        return folder.toString();
    }

    private static NodeSpec specOf(PluginArguments arguments) throws IOException {
        // slurmd sets this to the address that srun's request came from.
        InetAddress srun = InetAddress.getByName(arguments.environment().get("SLURM_SRUN_COMM_HOST"));
        return NodeSpec.of(arguments.nodeName(), arguments.ranks()).reachingRootAt(srun);
    }

    /** Answers every exit but the last. Returns false if slurmstepd has gone before that. */
    private static boolean serve(
            SocketChannel control, NodeStep step, int count, BatchSystem slurm, NodeSupervisor tasks)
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
            tasks.onExited(local, () -> slurm.cancellationBehindExit(waitStatus).isPresent());
            step.taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
            if (--running == 0) {
                return true;
            }
            control.write(ByteBuffer.allocate(1));
        }

        return false;
    }
}
