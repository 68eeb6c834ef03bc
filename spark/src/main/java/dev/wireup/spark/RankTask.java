package dev.wireup.spark;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.files.Leftovers;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One task of the stage, from meeting the others to the verdict. The task's thread only.
 *
 * <p>A task throws at once only for trouble of its own. What follows from another's, it takes to the last meeting,
 * where it learns the first cause or is killed by Spark. So the first error that Spark sees is the right one.
 */
final class RankTask {
    private static final Set<Long> RUNNING = ConcurrentHashMap.newKeySet();
    private static final long CLEAN_UP_SECONDS = 60;

    private final Program program;
    private final BarrierTaskContext task;
    private final int rank;
    private final BarrierExchange barrier;

    private @Nullable String ticket;
    private @Nullable StageRoot root;
    private @Nullable Keeper keeper;
    private @Nullable SharedNode node;
    private @Nullable NodeLink link;
    private @Nullable RankProcess process;
    private @Nullable RankStreams streams;
    private @Nullable RuntimeException failure;
    private boolean succeeded;
    private boolean abandoned;

    private RankTask(Program program, BarrierTaskContext task) {
        this.program = program;
        this.task = task;
        rank = task.partitionId();
        barrier = new BarrierExchange(task, program);
    }

    static Iterator<String> run(Program program, BarrierTaskContext task, Iterator<String> records) throws IOException {
        // Each would wait for the other's ranks while it holds up their streams.
        if (!RUNNING.add(task.taskAttemptId())) {
            throw new StageFailure("two MPI programs cannot run at once in a stage; put a shuffle between them");
        }
        var self = new RankTask(program, task);
        task.addTaskFailureListener((TaskFailureListener) (context, error) -> self.abandoned = true);
        task.addTaskCompletionListener((TaskCompletionListener) context -> self.onTaskCompleted());
        try {
            self.start(records);
        } catch (IOException | RuntimeException e) {
            self.abandoned = true;
            throw e;
        } catch (UsageException e) {
            self.abandoned = true;
            throw new StageFailure(String.valueOf(e.getMessage()));
        }
        return new Lines(self.rank, self::read, self::finish);
    }

    private void start(Iterator<String> records) throws IOException, UsageException {
        JobSettings settings = Program.settingsOf(task);
        ProcessBuilder command = RankProcess.command(program.command());
        TaskLocation here = TaskLocation.here();
        String word = here.encode();
        if (rank == 0) {
            root = new StageRoot(task, here.host(), program, settings);
            word += " " + program.cipher().close(root.ticket(task));
        }
        List<String> words = barrier.exchangeInTime(word);
        ticket = program.cipher().open(words.get(0).substring(words.get(0).lastIndexOf(' ') + 1));
        keeper = new Keeper(ticket, root == null ? "" : root.statusSocket().toString());

        TaskLocation.Node ours =
                here.nodeAmong(words.stream().map(TaskLocation::parse).toList());
        int server = ours.ranks().get(0);
        if (rank == server) {
            node = new SharedNode(ticket, ours, program.commandHere(), settings);
        }
        // No rank starts, and so none fails, before every node has joined.
        List<String> sockets =
                barrier.exchange(node == null ? "" : node.socket().toString());

        NodeLink linked =
                NodeLink.connect(Path.of(sockets.get(server)), ours.ranks().indexOf(rank), task);
        link = linked;
        if (Threads.await(task, Threads.supply("link", () -> linked.prepare(command.environment())))) {
            process = new RankProcess(command, task, keeper, linked);
            streams = new RankStreams(process.process(), task, records);
            streams.feed();
        }
    }

    private byte[] read() {
        return streams == null ? new byte[0] : streams.read();
    }

    /** Returns only if the whole step has succeeded, however often it is asked. */
    private void finish() {
        if (failure == null && !succeeded) {
            try {
                awaitVerdict();
                succeeded = true;
                RUNNING.remove(task.taskAttemptId());
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void awaitVerdict() {
        if (streams != null && process != null) {
            streams.drain();
            process.awaitExit(task);
        }
        Optional<Cause> known = root != null
                ? root.awaitVerdict(task)
                : Optional.ofNullable(node).flatMap(SharedNode::failure);
        String culprit =
                firstOf(known.map(cause -> Integer.toString(cause.rank())).orElse(""));
        if (!culprit.isEmpty()) {
            boolean blamed = process != null && culprit.equals(Integer.toString(rank));
            List<String> lines = firstOf(
                            blamed ? String.join("\n", requireNonNull(process).lastLines()) : "")
                    .lines()
                    .toList();
            throw new StageFailure(
                    firstOf(known.map(cause -> root == null ? cause.message() : root.explain(task, lines))
                            .orElse("")));
        }
    }

    /** The first word that any task has. Rank 0's, which is the supervisor's, so wins over a node's. */
    private String firstOf(String word) {
        return barrier.exchange(word).stream()
                .filter(each -> !each.isEmpty())
                .findFirst()
                .orElse("");
    }

    private void onTaskCompleted() {
        try {
            if (!abandoned && !task.isInterrupted()) {
                finishUnread();
            }
        } finally {
            RUNNING.remove(task.taskAttemptId());
            // On a thread of its own, which Spark's interrupt cannot cut short.
            Threads.supply("clean-up", this::cleanUp)
                    .completeOnTimeout(false, CLEAN_UP_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }

    /** What follows may have wanted only some records, but the other ranks need this one to its end. */
    private void finishUnread() {
        if (streams != null && streams.wantsInput()) {
            // Spark may have closed the input by now, and a part of it would give the other ranks a wrong result.
            throw new StageFailure("the task stopped reading rank " + rank + "'s output before the rank had all its"
                    + " input; read it to the end, or put a shuffle after the MPI program");
        }
        finish();
    }

    private boolean cleanUp() {
        // First, so that it does not blame the rank that is killed next.
        Optional.ofNullable(root).ifPresent(StageRoot::close);
        Optional.ofNullable(process).ifPresent(RankProcess::close);
        Optional.ofNullable(link).ifPresent(NodeLink::close);
        Optional.ofNullable(node).ifPresent(SharedNode::close);

        Optional.ofNullable(keeper).ifPresent(Keeper::close);
        Optional.ofNullable(streams).ifPresent(RankStreams::close);
        if (!succeeded && ticket != null) {
            // The node may have gone before this rank did.
            try {
                Leftovers.removeOf(ticket);
            } catch (IOException e) {
                LoggerFactory.getLogger(MpiStage.class).warn("Cannot remove the files of rank {}", rank, e);
            }
        }
        return true;
    }
}
