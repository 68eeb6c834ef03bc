package dev.wireup.supervisor.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.report.JsonFields;
import dev.wireup.supervisor.spec.Debugging;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.Closeables;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;
import org.slf4j.LoggerFactory;

/**
 * A job's socket, which answers only the job's user and root. A question is one line. The answer is text or JSON,
 * up to the end of the stream, so that a {@code wireup} of any version can show it.
 */
public final class StatusServer implements Acceptor.Handler {
    public static final Path FOLDER = Path.of("/tmp");

    /** The job's id and a random word follow. */
    public static final String PREFIX = "wireup-job-";

    public static final String UNKNOWN_QUESTION = "this job's Wireup does not know that question\n";

    private static final int MAX_CLIENTS = 8;
    private static final int PATIENCE_SECONDS = 60;
    private static final int MAX_QUESTION_BYTES = 64;

    private final Path socket;
    private final Subject job;
    private final long started = System.nanoTime();
    private final Semaphore room = new Semaphore(MAX_CLIENTS);

    /** The id is the pid of mpiexec or srun. {@code kill} is called on a thread of its own. */
    public record Subject(long id, String command, int size, Debugging debugging, Inspector inspector, Runnable kill) {}

    private StatusServer(Path socket, Subject job) {
        this.socket = socket;
        this.job = job;
    }

    /** A name that no other job has, even if the id has been used before. */
    public static Path socketFor(long id) {
        return FOLDER.resolve(PREFIX + id + "-" + Entropy.hex(3));
    }

    /** On the agent's thread. A job runs without a socket where it cannot be made. */
    public static void open(RootService service, Path socket, Subject job) {
        try {
            ServerSocketChannel listener = Acceptor.bind(UnixDomainSocketAddress.of(socket));
            Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
            new Acceptor(service.loop(), listener, new StatusServer(socket, job));
        } catch (IOException e) {
            LoggerFactory.getLogger(StatusServer.class).warn("This job has no status: {}", e.getMessage());
        }
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        UserPrincipal user =
                channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
        if (!(user.equals(Files.getOwner(socket)) || user.getName().equals("root")) || !room.tryAcquire()) {
            throw new IOException("it is another user's, or one too many");
        }
        CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS)
                .execute(() -> Closeables.closeQuietly(channel));
        var thread = new Thread(() -> serve(channel), "wireup-status");
        // The JVM may be a Spark executor, whose own handler would end it with all of its tasks.
        thread.setUncaughtExceptionHandler((failed, error) ->
                LoggerFactory.getLogger(StatusServer.class).error("Cannot answer wireup status", error));
        thread.start();
    }

    @Override
    public void onBroken(IOException cause) {}

    private void serve(SocketChannel channel) {
        try (channel) {
            String question =
                    new String(Channels.newInputStream(channel).readNBytes(MAX_QUESTION_BYTES), UTF_8).strip();
            Channels.newOutputStream(channel).write(answer(question).getBytes(UTF_8));
        } catch (IOException e) {
            LoggerFactory.getLogger(StatusServer.class).debug("A client has gone: {}", e.getMessage());
        } finally {
            room.release();
        }
    }

    private String answer(String question) {
        long seconds = (System.nanoTime() - started) / 1_000_000_000;
        String summary = "job " + job.id() + ": " + job.size() + (job.size() == 1 ? " rank" : " ranks") + ", " + seconds
                + " s, " + job.command() + "\n";
        Inspector inspector = job.inspector();
        return switch (question) {
            case "summary" -> summary;
            case "status" ->
                summary
                        + StatusText.ofSteps(
                                inspector.collector().snapshot(true).join());
            case "json" ->
                fieldsOf(seconds, inspector.collector().snapshot(true).join()).toJson();
            case "stacks", "all stacks", "full stacks", "all full stacks" ->
                inspector.stacks(question.contains("all"), question.contains("full"));
            case "why" -> inspector.why().text();
            case "why json" -> inspector.why().toFields().with("id", job.id()).toJson();
            case "slurm id" -> job.debugging().slurmId();
            case "process table" -> inspector.processTable();
            case "continue" -> {
                inspector.collector().release();
                yield job.debugging().hold() == Recording.Hold.NOWHERE
                        ? "this job was not asked to hold its ranks\n"
                        : "";
            }
            case "kill" -> {
                job.kill().run();
                yield "";
            }
            default -> UNKNOWN_QUESTION;
        };
    }

    private JsonFields fieldsOf(long seconds, List<StepView> steps) {
        var ranks = new ArrayList<Object>();
        var nodes = new ArrayList<Object>();
        for (StepView step : steps) {
            step.ranks()
                    .forEach(rank -> ranks.add(new JsonFields()
                            .with("step", step.number())
                            .with("rank", rank.rank())
                            .with("host", rank.host())
                            .with("pid", rank.pid() > 0 ? rank.pid() : null)
                            .with("state", rank.state().words())
                            .with("seconds", rank.millis() / 1000.0)
                            .with("awaited", step.awaited().contains(rank.rank()))));
            step.nodes()
                    .forEach(node -> nodes.add(new JsonFields()
                            .with("step", step.number())
                            .with("host", node.host())
                            .with("memory_bytes", node.answers() ? node.kibibytes() * 1024 : null)));
        }
        int[] awaited = steps.stream()
                .filter(step -> step.number() == 0)
                .flatMapToInt(step -> step.awaited().toBits().stream())
                .toArray();
        return new JsonFields()
                .with("id", job.id())
                .with("command", job.command())
                .with("size", job.size())
                .with("seconds", seconds)
                .with("waiting_for", awaited)
                .with("ranks", ranks)
                .with("nodes", nodes);
    }
}
