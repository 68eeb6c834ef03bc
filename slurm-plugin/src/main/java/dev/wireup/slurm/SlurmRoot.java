package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Supervisor;
import dev.wireup.supervisor.job.TreeJobRoot;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.spec.PortVariables;
import dev.wireup.supervisor.status.StatusServer;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.Shape;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A step's root, beside srun. It sets the supervisor up, and tells srun which status to exit with. See srun.c. */
final class SlurmRoot {
    /** A prolog may hold a node back. */
    private static final Duration JOIN_TIMEOUT = Duration.ofMinutes(5);
    /** Slurm watches its nodes itself, and stops the agents when it suspends a job. */
    private static final Duration NO_NODE_TIMEOUT = Duration.ofDays(36_500);
    /** Less than srun waits for our answer. */
    private static final Duration READER_PATIENCE = Duration.ofSeconds(8);

    private StepSpec first;
    private Duration nodeTimeout = NO_NODE_TIMEOUT;
    private Encryption encryption = Encryption.AUTO;

    private SlurmRoot(PluginArguments arguments) throws UsageException {
        first = StepSpec.ofSize(arguments.size()).withJoinTimeout(JOIN_TIMEOUT);
        // The admin's default reaches steps that are no MPI programs, and those must end as they always did.
        first = arguments.isByDefault() ? first.withIndependentExits() : first;
        first = arguments.wantsToOutliveFailures() ? first.withKeepGoing() : first;
        first = first.withUniverseSize(Allocation.universeSize(arguments.environment()));
        for (String argument : arguments.arguments()) {
            String[] parts = argument.split("=", 2);
            String name = "the plugin's " + parts[0];
            String operand = parts[parts.length - 1];
            switch (parts[0]) {
                case "default", "java" -> {}
                case "ports" -> PortVariables.parse(new Setting(name, operand));
                case "encrypt" -> encryption = JobSettings.encryptionOf(new Setting(name, operand));
                case "node-timeout" -> nodeTimeout = Values.seconds(name, operand);
                case "join-timeout" -> first = first.withJoinTimeout(Values.seconds(name, operand));
                case "fence-timeout" -> first = first.withFenceTimeout(Values.seconds(name, operand));
                default ->
                    throw new UsageException(
                            "plugstack.conf gives the plugin an unknown argument, " + UsageException.quoted(argument));
            }
        }
        if (nodeTimeout.toSeconds() < 1) {
            throw new UsageException("the plugin's node-timeout must be a second or more");
        }
    }

    /** The user's choice wins, except that a site which always encrypts cannot be talked out of it. */
    static Encryption encryptionFor(Encryption sites, Map<String, String> variables) throws UsageException {
        String name = JobSettings.Key.ENCRYPT.variable();
        String value = variables.getOrDefault(name, "");
        Encryption users = value.isBlank() ? sites : JobSettings.encryptionOf(new Setting(name, value));
        if (sites == Encryption.ALWAYS && users == Encryption.NEVER) {
            throw new UsageException("WIREUP_ENCRYPT is never, but plugstack.conf gives the plugin encrypt=always");
        }
        return sites == Encryption.ALWAYS ? sites : users;
    }

    static void run(PluginArguments arguments) throws IOException, UsageException, InterruptedException {
        var listener = (ServerSocketChannel) System.inheritedChannel();
        ProcessHandle srun = ProcessHandle.of(arguments.srunPid()).orElseThrow();
        var job = new JobFacts(
                "srun",
                srun.pid(),
                "srun " + ByteStrings.readable(arguments.command().get(0)),
                ByteStrings.readable(Files.readString(Path.of("/proc/sys/kernel/hostname"), ISO_8859_1)
                        .strip()),
                arguments.directory(),
                System.nanoTime(),
                Duration.ZERO,
                arguments.settings(),
                StepPlan.unplaced(arguments.size()));
        job.settings().files().check(job.directory(), Set.of(1, 2));
        var admin = new SlurmRoot(arguments);
        var tree = new TreeSettings(
                        Shape.Crossover.DEFAULT.shapeFor(arguments.nodeCount()), admin.nodeTimeout, List.of())
                .withPorts(PortVariables.parse(new Setting("SrunPortRange", arguments.ports())))
                .withEncryption(encryptionFor(admin.encryption, arguments.environment()));
        RootService service = Embeddings.rootOf(arguments.ticket(), tree);
        NodeChannel nodes = NodeChannel.at(service, listener, arguments.size());
        var root = new TreeJobRoot(job, service, admin.first, null, StatusServer.socketFor(job.id()));
        var stderr = new Stderr(nodes, listener, srun::destroy);
        var mailbox = new Mailbox();
        var supervisor = new Supervisor(job, root, stderr, mailbox);
        var children = new SpawnedSteps(job, arguments.environment(), root, nodes, mailbox);
        var tasks = new SrunTasks(srun, arguments, root, children, nodes, mailbox, supervisor.termination());
        int status = supervisor.run(tasks);
        tasks.answer(stderr.flush(READER_PATIENCE) ? status : Math.max(1, status));
    }
}
