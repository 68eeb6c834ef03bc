package dev.wireup.launcher.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.PoolOptions;
import dev.wireup.launcher.frontend.ControlSocket;
import dev.wireup.launcher.frontend.LaunchRequest;
import dev.wireup.launcher.job.Job;
import dev.wireup.launcher.job.JobStart;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.context.Streams;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.node.process.Shepherd;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.CleanupStack;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.LoggerFactory;

/** One connection to a pool, from its request to the end of its job. That job's main thread, but for {@link #end}. */
final class PoolConnection extends ControlSocket {
    private static final Duration REQUEST_PATIENCE = Duration.ofSeconds(10);

    // The descriptors that pool.c sends, in order.
    private static final int STDIN = 0;
    private static final int STDOUT = 1;
    private static final int STDERR = 2;
    private static final int DIRECTORY = 3;
    private static final int ORDERS = 4;
    private static final int NEWS = 5;

    private final Pool pool;
    private final int socket;
    private final List<Integer> passed = new ArrayList<>();

    /** This thread, and the one that reads signals. */
    private final AtomicInteger socketUsers = new AtomicInteger(1);

    private final CompletableFuture<Job> job = new CompletableFuture<>();

    private volatile boolean admitted;
    private volatile boolean warmUp;

    PoolConnection(Pool pool, int socket) {
        this.pool = pool;
        this.socket = socket;
    }

    void serve() {
        try {
            List<String> fields = readFields();
            String greeting = fields.isEmpty() ? "" : fields.get(0);
            if (greeting.startsWith(PoolSocket.GREETING + "job ")) {
                serveJob(greeting, fields.subList(1, fields.size()));
            } else if (greeting.equals(PoolSocket.GREETING + "describe")) {
                say(pool.describe());
            } else if (greeting.equals(PoolSocket.GREETING + "stop")) {
                say(pool.describe());
                pool.stop();
            } else {
                say("cnis of another version\0");
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(PoolConnection.class).debug("A front end has gone: {}", e.getMessage());
        } finally {
            closePassed();
            UnixSockets.shutDown(socket);
            releaseSocket();
            pool.capacity().leave(this);
        }
    }

    /** Whether the job is the pool's own, and so is not counted. */
    boolean isWarmUp() {
        return warmUp;
    }

    /** From any thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // It never completes with an error.
    void end(String byWhat) {
        job.thenAccept(running -> running.end(byWhat));
    }

    /** Only the request has a time limit, and only it carries descriptors. */
    @Override
    protected String receive() throws IOException {
        if (admitted) {
            return UnixSockets.receive(socket, Descriptors::close);
        }
        return Descriptors.awaitReadable(socket, REQUEST_PATIENCE) ? UnixSockets.receive(socket, passed::add) : "";
    }

    @Override
    protected void send(byte[] bytes) throws SystemError {
        Descriptors.write(socket, ByteBuffer.wrap(bytes));
    }

    private void serveJob(String greeting, List<String> fields) throws IOException {
        try {
            if (!greeting.equals(
                    PoolSocket.GREETING + "job " + pool.frontEnd().request().build())) {
                throw ColdStart.withNotice("is of another version");
            }
            if (passed.size() != NEWS + 1) {
                throw new ColdStart("the pool had no descriptor to spare");
            }
            var request = new LaunchRequest(fields);
            Caller caller = request.caller(
                    passed.get(DIRECTORY), new Streams(passed.get(STDIN), passed.get(STDOUT), passed.get(STDERR)));
            warmUp = caller.environment().containsKey(WarmUp.MARK);
            pool.capacity().requireOpen();
            pool.requireUsable(request);
            Command.Run command = pool.admission().admit(request, caller);
            JobSpec spec = command.job();
            pool.capacity().enter(this, spec);
            admitted = true;
            say("y");
            announce(spec.timeout());
            relay(spec.requests().forwarded());
            run(command, caller);
        } catch (ColdStart why) {
            pool.capacity().noteCold(why);
            var answer = new StringBuilder("c" + (why.notice().isEmpty() ? "" : "n" + why.notice() + '\0'));
            PoolOptions options = pool.admission().optionsFor(fields);
            options.words().forEach(word -> answer.append('d').append(word).append('\0'));
            say(answer.toString());
        }
    }

    private void run(Command.Run command, Caller caller) throws SystemError {
        var shepherd = new Shepherd(passed.set(ORDERS, -1), passed.set(NEWS, -1), true);
        passed.set(STDIN, -1);
        int status;
        try (var cleanup = new CleanupStack()) {
            cleanup.atEnd(caller.streams()::closeStdin);
            cleanup.atEnd(shepherd::close);
            status = statusOf(command, pool.frontEnd().context().forPooledJob(caller, shepherd, cleanup));
        }
        // The user's next command may run a file that the job wrote, or unmount its directory.
        closePassed();
        tell(status);
    }

    private void closePassed() {
        passed.forEach(Descriptors::close);
        passed.clear();
    }

    private int statusOf(Command.Run command, JobContext context) throws SystemError {
        Cause failure;
        try {
            return JobStart.run(command, context, pool::openTree, this::listen, job::complete);
        } catch (IOException | UsageException e) {
            failure = Job.causeOf(e, context.caller().host());
        } catch (InterruptedException | RuntimeException | OutOfMemoryError e) {
            failure = Cause.of("error", Termination.FAILURE, "the pool failed while it ran the job: " + e);
        }
        Descriptors.write(passed.get(STDERR), ByteBuffer.wrap(("wireup: " + failure.message() + "\n").getBytes(UTF_8)));
        return failure.status();
    }

    private void listen(SignalListener listener) {
        socketUsers.incrementAndGet();
        Workers.start(() -> {
            readSignals(listener::onSignal);
            listener.onGone();
            releaseSocket();
        });
    }

    private void releaseSocket() {
        if (socketUsers.decrementAndGet() == 0) {
            Descriptors.close(socket);
        }
    }

    private void say(String bytes) throws SystemError {
        send(bytes.getBytes(ISO_8859_1));
    }
}
