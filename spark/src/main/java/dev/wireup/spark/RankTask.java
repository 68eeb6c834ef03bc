package dev.wireup.spark;

import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.files.Leftovers;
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
    private final MpiPlugin plugin = new MpiPlugin();
    private @Nullable String ticket;
    private @Nullable StepRoot root;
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
        }
        return new Lines(self.rank, self::read, self::finish);
    }

    private void start(Iterator<String> records) throws IOException {
        ProcessBuilder command = RankProcess.command(program.command());
        TaskLocation here = TaskLocation.here();
        String word = here.encode();
        if (rank == 0) {
            root = new StepRoot(plugin, task, here.host(), program);
            word += " " + program.cipher().close(root.ticket());
        }
        List<String> words = barrier.exchangeInTime(word);
        ticket = program.cipher().open(words.get(0).substring(words.get(0).lastIndexOf(' ') + 1));
        keeper = new Keeper(ticket);

        TaskLocation.Node ours =
                here.nodeAmong(words.stream().map(TaskLocation::parse).toList());
        int server = ours.ranks().get(0);
        if (rank == server) {
            NodeSpec spec = program.withProtocols(NodeSpec.of(ours.name(), ours.ranks()));
            node = new SharedNode(plugin, ticket, spec, ours.ranks().size());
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
        Optional<StepFailure> known =
                root != null ? root.conclude(task) : Optional.ofNullable(node).flatMap(SharedNode::failure);
        // The root's comes first.
        Optional<Verdict> verdict = barrier
                .exchange(known.map(Verdict::of).map(Verdict::encode).orElse(""))
                .stream()
                .filter(word -> !word.isEmpty())
                .findFirst()
                .map(Verdict::parse);
        if (verdict.isPresent()) {
            String words = (process != null && verdict.get().rank() == rank ? process.lastWords() : "")
                    + (root == null ? "" : root.lastWords());
            throw new StageFailure(verdict.get().message() + String.join("", barrier.exchange(words)));
        }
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
        Optional.ofNullable(process).ifPresent(RankProcess::close);
        Optional.ofNullable(link).ifPresent(NodeLink::close);
        Optional.ofNullable(node).ifPresent(SharedNode::close);
        Optional.ofNullable(root).ifPresent(StepRoot::close);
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
