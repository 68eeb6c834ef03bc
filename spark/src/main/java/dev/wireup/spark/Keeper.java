package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.Ticket;
import dev.wireup.pmix.library.ChildJvm;
import dev.wireup.protocol.Limits;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.Closeables;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shell beside the executor that kills whatever a rank leaves running. It outlives a killed executor, and then
 * removes the step's files too. Its script is {@code keeper.sh}. Any thread may call it.
 */
final class Keeper {
    private static final String MARK = "WIREUP_SPARK_TASK";
    private static final long PATIENCE_SECONDS = 15;

    private final String markValue = UUID.randomUUID().toString();
    private final Process shell;

    /** {@code statusSocket} is the supervisor's, or empty. */
    Keeper(String ticket, String statusSocket) throws IOException {
        ProcessBuilder command = ChildJvm.running(
                Sweep.class, List.of(Leftovers.class, Ticket.class, RangeSet.class, Limits.class, Logger.class));
        command.command().addAll(0, List.of("setsid", "sh", "-c", script(), "wireup-keeper", MARK + "=" + markValue));
        shell = command.redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
        tell(ticket);
        tell(statusSocket);
    }

    /** What the keeper runs when the executor has died. The ticket is on its stdin. */
    static final class Sweep {
        private Sweep() {}

        public static void main(String[] ignored) throws IOException {
            Leftovers.removeOf(new String(System.in.readAllBytes(), UTF_8));
        }
    }

    /** Starts a rank in a session of its own, with the mark that its descendants inherit. */
    Process start(ProcessBuilder rank) throws IOException {
        rank.command().addAll(0, List.of("setsid", "--"));
        rank.environment().put(MARK, markValue);
        Process process = rank.start();
        tell("started " + process.pid());
        return process;
    }

    /** Kills the rank's descendants, and does not wait. */
    void rankEnded() {
        tell("ended");
    }

    /** Returns when the rank and its descendants are dead. */
    void close() {
        tell("done");
        Closeables.closeQuietly(shell.getOutputStream());
        shell.onExit()
                .completeOnTimeout(shell, PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join()
                .destroyForcibly();
    }

    private synchronized void tell(String line) {
        try {
            shell.getOutputStream().write((line + "\n").getBytes(UTF_8));
            shell.getOutputStream().flush();
        } catch (IOException e) {
            LoggerFactory.getLogger(MpiStage.class).warn("A rank's keeper is gone; its children may outlive it", e);
        }
    }

    private static String script() throws IOException {
        try (InputStream file = Keeper.class.getResourceAsStream("keeper.sh")) {
            if (file == null) {
                throw new IOException("the jar of " + Keeper.class.getName() + " lacks its keeper.sh");
            }
            return new String(file.readAllBytes(), UTF_8);
        }
    }
}
