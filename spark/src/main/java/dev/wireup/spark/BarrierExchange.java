package dev.wireup.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.BarrierTaskContext;

/** Where the tasks of a stage tell each other things, through the driver. The task's thread only. */
final class BarrierExchange {
    private final BarrierTaskContext task;
    private final Program program;
    private int count;

    BarrierExchange(BarrierTaskContext task, Program program) {
        this.task = task;
        this.program = program;
    }

    /** Like {@link #exchange}, but it gives up on tasks that do not come, which Spark would not for a year. */
    List<String> exchangeInTime(String word) {
        long seconds = program.joinTimeout().toSeconds();
        List<String> words = Threads.await(task, gather(word).completeOnTimeout(List.of(), seconds, TimeUnit.SECONDS));
        if (words.isEmpty()) {
            // Spark's barrier swallows interrupts, and only this flag lets its thread go. The task still fails.
            task.markInterrupted("the other tasks did not come");
            throw new StageFailure("rank " + task.partitionId() + " waited " + seconds + " s for the other tasks to"
                    + " start the program; their input is slow, or their part of the result is cached (see "
                    + Program.JOIN_TIMEOUT + ")");
        }
        return words;
    }

    /** Returns every task's word, by rank. */
    List<String> exchange(String word) {
        return Threads.await(task, gather(word));
    }

    private CompletableFuture<List<String>> gather(String word) {
        String label = program.id() + "/" + count++ + " ";
        return Threads.supply("meeting", () -> {
            var words = new ArrayList<String>();
            for (String labelled : task.allGather(label + word)) {
                if (labelled == null || !labelled.startsWith(label)) {
                    throw new StageFailure("task " + words.size() + " is at another barrier than task "
                            + task.partitionId() + "; put a shuffle between the MPI program and other barriers");
                }
                words.add(labelled.substring(label.length()));
            }
            return words;
        });
    }
}
