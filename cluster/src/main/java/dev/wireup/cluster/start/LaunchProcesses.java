package dev.wireup.cluster.start;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.context.Caller;
import dev.wireup.node.output.ProcessTails;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.RankCommand;
import dev.wireup.node.process.RankStarter;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Children of this JVM. What they print is shown only to explain a failure. Main thread only. */
public final class LaunchProcesses implements DaemonProcesses {
    static final int SSH_FAILED = 255;

    private static final int LINES_SHOWN = 4;
    private static final int CHARS_SHOWN = 2000;
    private static final Duration TERM_PATIENCE = Duration.ofSeconds(2);

    private final Caller caller;
    private final Mailbox mailbox;
    private final ChildTracker children;
    private final RankStarter starter;
    private final ProcessTails tails = new ProcessTails();
    private final Map<Integer, Integer> pids = new HashMap<>();
    private Consumer<List<String>> onCommand = command -> {};
    private @Nullable ProductFiles productFiles;
    private boolean ending;

    /** @param code the exit code, or -1 if there is none */
    record End(int code, String why) {}

    public LaunchProcesses(Caller caller, Mailbox mailbox, ChildTracker children) throws SystemError {
        this.caller = caller;
        this.mailbox = mailbox;
        this.children = children;
        starter = new RankStarter(children.parent(), caller.setup());
    }

    @Override
    public void start(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Consumer<String> onEnded) {
        start(id, command, environment, joinInfo.encode(), (succeeded, why) -> onEnded.accept(why));
    }

    @Override
    public void startRemotely(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Runnable onProgress,
            Consumer<String> onEnded) {
        var request = new RemoteStart.Request(id, command, environment, joinInfo, onProgress, onEnded);
        new RemoteStart(this, mailbox, request).begin();
    }

    /** The listener hears each command, which holds no secret. */
    public void onEachCommand(Consumer<List<String>> listener) {
        onCommand = listener;
    }

    /** Leaves its processes alone. */
    public void close() {
        tails.stop();
        starter.close();
    }

    /** Any command. {@code onEnded} is told whether it succeeded, and how it ended. */
    public void start(
            int id,
            List<String> command,
            Map<String, String> environment,
            String input,
            BiConsumer<Boolean, String> onEnded) {
        run(id, command, environment, input, end -> onEnded.accept(end.code() == 0, end.why()));
    }

    void run(int id, List<String> command, Map<String, String> environment, String input, Consumer<End> onEnded) {
        if (ending || children.isSealed()) {
            onEnded.accept(new End(-1, "the job is ending"));
            return;
        }
        try {
            onCommand.accept(command);
            int pid = spawn(id, command, environment, input);
            pids.put(id, pid);
            children.spare(pid);
            children.watch(pid, status -> {
                pids.remove(id);
                int code = (status & 0x7f) == 0 ? status >> 8 : -1;
                tails.catchUp(() ->
                        mailbox.post(() -> onEnded.accept(new End(code, explain(id, pid, command.get(0), status)))));
            });
        } catch (IOException e) {
            onEnded.accept(new End(-1, "cannot start " + ByteStrings.readable(command.get(0)) + ": " + e.getMessage()));
        }
    }

    String product() {
        return caller.product();
    }

    /** Listed once, when the first host needs them. */
    ProductFiles productFiles() throws IOException {
        productFiles = productFiles == null ? ProductFiles.of(product()) : productFiles;
        return productFiles;
    }

    @Override
    public boolean isAnyRunning(IntPredicate ids) {
        return pids.keySet().stream().anyMatch(ids::test);
    }

    @Override
    public String printedBy(int id) {
        return tails.of(id);
    }

    /** A replacement for ssh may have echoed the join info, which holds the secret. */
    @Override
    public String lastWordsOf(int id) {
        List<String> lines = tails.of(id)
                .lines()
                .filter(line -> !line.isBlank() && !line.contains(DaemonJoinInfo.FORMAT))
                .filter(line -> !line.startsWith(RemoteStart.ANSWER))
                .map(line -> line.strip().replaceFirst("^wireup: ", ""))
                .distinct()
                .toList();
        String last = String.join("; ", lines.subList(Math.max(0, lines.size() - LINES_SHOWN), lines.size()));
        return ByteStrings.readable(last, CHARS_SHOWN);
    }

    @Override
    public void endAll(IntPredicate responsive) throws InterruptedException {
        ending = true;
        for (int pid : pids.values()) {
            // Only so does a batch system's program end its daemons.
            Libc.KILLPG.call(pid, Signal.TERM.number());
        }
        mailbox.await(() -> !isAnyRunning(responsive), TERM_PATIENCE);
        children.spareNone();
        children.seal();
        children.killAll();
        tails.stop();
    }

    private int spawn(int id, List<String> command, Map<String, String> environment, String text) throws IOException {
        int printing = tails.open(id);
        try {
            Descriptors.Ends input = Descriptors.pipe();
            try {
                Descriptors.write(input.writing(), ByteBuffer.wrap(text.getBytes(UTF_8)));
                Map<Integer, Integer> streams = Map.of(0, input.reading(), 1, printing, 2, printing);
                String path = SearchPath.of(environment, caller.environment());
                return starter.start(new RankCommand(command, environment, "", path, List.of(), streams, Set.of()));
            } finally {
                Descriptors.close(input.writing());
                Descriptors.close(input.reading());
            }
        } finally {
            Descriptors.close(printing);
        }
    }

    private String explain(int id, int pid, String program, int waitStatus) {
        String name = ByteStrings.readable(BytePaths.fileName(program));
        String end = name + " " + ExitStatus.fromWaitStatus(waitStatus);
        String words = lastWordsOf(id);
        return starter.whyNot(pid, program, "").orElse(words.isEmpty() ? end : words + " (" + end + ")");
    }
}
