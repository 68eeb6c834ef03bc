package dev.wireup.launcher.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.ranks.JoinedStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A program that was started with no launcher, and has started us. It is rank 0 of step 0, though not our child: it
 * listens on a port, and two threads join that connection to the agent.
 */
final class Singleton {
    private static final int PATIENCE_MILLIS = 10_000;
    private static final Duration WATCH = Duration.ofMillis(250);
    private static final int MAX_LINE_BYTES = 1024;

    private final Socket program = new Socket();
    private final @Nullable ProcessHandle process;
    private final JoinedStep share;
    private final int agent;
    private final Mailbox mailbox;
    private boolean gone;

    Singleton(JobSpec.SingletonProcess given, JoinedStep share, Mailbox mailbox) throws IOException {
        this.share = share;
        // The pid is that of the program's fork, which became our front end. Only an ancestor is ours to end.
        process = Stream.iterate(
                        ProcessHandle.current().parent(),
                        Optional::isPresent,
                        each -> each.orElseThrow().parent())
                .map(Optional::orElseThrow)
                .filter(each -> each.pid() == given.pid())
                .findFirst()
                .flatMap(ProcessHandle::parent)
                .orElse(null);
        TaskSetup task = share.node().stepdTask(0);
        try {
            greet(given.port(), task.variables().getOrDefault("PMI_JOBID", ""));
        } catch (IOException e) {
            throw new IOException("cannot reach the program that started mpiexec: " + e.getMessage(), e);
        }
        this.mailbox = mailbox;
        agent = task.descriptor();
        share.removeSocket().run();
        share.node().taskStarted(0, process == null ? 0 : process.pid());
    }

    /** Once the job is ready for the program's requests. */
    void serve() {
        watch();
        Workers.start(this::toProgram);
        Workers.start(() -> {
            toAgent();
            mailbox.post(this::onGone);
        });
    }

    boolean isGone() {
        return gone;
    }

    /** After an abort, MPI libraries wait to be killed. */
    void end(boolean forcibly) {
        if (process != null && !gone && forcibly) {
            process.destroyForcibly();
        } else if (process != null && !gone) {
            process.destroy();
        }
    }

    /** If the job has failed, the program has had its grace by now. */
    void close(boolean failed) {
        if (failed && process != null) {
            end(true);
            Leftovers.removeOfSingleton(process.pid());
        }
        share.node().close();
    }

    /** What the program has forked may keep its socket open. */
    private void watch() {
        if (process != null && !process.isAlive()) {
            onGone();
        } else {
            mailbox.after(WATCH, this::watch);
        }
    }

    private void greet(int port, String kvsName) throws IOException {
        program.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), PATIENCE_MILLIS);
        program.setTcpNoDelay(true);
        program.setSoTimeout(PATIENCE_MILLIS);
        program.getOutputStream().write("cmd=singinit authtype=none\n".getBytes(UTF_8));
        int each = 0;
        for (int count = 0; each != '\n'; count++) {
            each = program.getInputStream().read();
            if (each < 0 || count == MAX_LINE_BYTES) {
                throw new IOException("it does not speak PMI");
            }
        }
        program.getOutputStream()
                .write(("cmd=singinit_info versionok=yes stdio=no kvsname=" + kvsName + "\n").getBytes(UTF_8));
        program.setSoTimeout(0);
    }

    private void toAgent() {
        byte[] bytes = new byte[MAX_LINE_BYTES];
        try {
            for (int count = 0; count >= 0; count = program.getInputStream().read(bytes)) {
                Descriptors.write(agent, ByteBuffer.wrap(Arrays.copyOf(bytes, count)));
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Singleton.class).debug("The program has gone: {}", e.getMessage());
        }
    }

    private void toProgram() {
        ByteBuffer buffer = ByteBuffer.allocate(MAX_LINE_BYTES);
        try (program) {
            while (Descriptors.read(agent, buffer.clear()) > 0) {
                program.getOutputStream().write(buffer.array(), 0, buffer.position());
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Singleton.class).debug("The program has gone: {}", e.getMessage());
        }
    }

    /** Its status is its own parent's to see. */
    private void onGone() {
        gone = true;
        share.node().taskExited(0, ExitStatus.exited(0));
    }
}
