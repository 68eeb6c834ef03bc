package dev.wireup.spark;

import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;

/** A running rank. Its own thread reports its exit, and kills it when its node is lost or Spark kills the task. */
final class RankProcess {
    private static final long PATIENCE_SECONDS = 5;

    private final Process process;
    private final TextLog stderr;
    private final CompletableFuture<Boolean> stderrRead;
    private final CompletableFuture<Integer> exit;

    RankProcess(ProcessBuilder command, TaskContext task, Keeper keeper, NodeLink node) throws IOException {
        process = keeper.start(command);
        node.started(process.pid());
        stderr = new TextLog("rank " + task.partitionId() + "'s stderr");
        stderrRead = Threads.supply("stderr", () -> {
            stderr.read(process.getErrorStream());
            return true;
        });
        exit = Threads.supply("rank", () -> {
            int status = supervise(() -> node.isLost() || task.isInterrupted());
            node.exited(status);
            keeper.rankEnded();
            return status;
        });
    }

    /** Refuses words that the JVM would pass on with question marks in them. */
    static ProcessBuilder command(List<String> words) {
        Charset charset = Runtime.version().feature() == 17
                ? Charset.defaultCharset()
                : Charset.forName(System.getProperty("native.encoding"));
        for (int index = 0; index < words.size(); index++) {
            if (!charset.newEncoder().canEncode(words.get(index))) {
                throw new StageFailure("word " + index + " of the command cannot be written in the executor's "
                        + charset + "; set spark.executorEnv.LC_ALL to C.UTF-8");
            }
        }
        return new ProcessBuilder(new ArrayList<>(words)).directory(new File(SparkFiles.getRootDirectory()));
    }

    Process process() {
        return process;
    }

    void awaitExit(TaskContext task) {
        Threads.await(task, exit);
        Threads.await(task, stderrRead.completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS));
    }

    List<String> lastLines() {
        return stderr.lastLines();
    }

    void close() {
        kill();
        exit.completeOnTimeout(0, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    }

    private int supervise(BooleanSupplier mustEnd) {
        try {
            while (!process.waitFor(Threads.POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                if (mustEnd.getAsBoolean()) {
                    kill();
                }
            }
            return process.exitValue();
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts a rank's thread", e);
        }
    }

    /** The process's own method would also close the streams, with the rank's last words in them. */
    private void kill() {
        process.toHandle().destroyForcibly();
    }
}
