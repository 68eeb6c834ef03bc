package dev.wireup.slurm;

import dev.wireup.pmix.library.Native;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The tasks that Slurm runs on this node, which a failed step must end. Any thread may call it. */
final class SlurmTasks {
    static final Duration GRACE = Duration.ofSeconds(10);

    private final Map<Integer, ProcessHandle> running = new HashMap<>();
    private boolean termination;

    synchronized void onStarted(int local, long pid) {
        ProcessHandle task = ProcessHandle.of(pid).orElse(null);
        if (task != null) {
            running.put(local, task);
            if (termination) {
                task.destroy();
            }
        }
    }

    synchronized void onExited(int local) {
        running.remove(local);
    }

    synchronized void signal(int local, int number) {
        ProcessHandle task = running.get(local);
        if (task != null) {
            Native.callLibc("kill", task.pid(), number);
        }
    }

    synchronized boolean isEnding() {
        return termination;
    }

    /** Asks now and kills later, without waiting for either. */
    void end() {
        new Thread(this::ask).start();
        CompletableFuture.delayedExecutor(GRACE.toMillis(), TimeUnit.MILLISECONDS)
                .execute(this::kill);
    }

    private synchronized void kill() {
        processes().forEach(ProcessHandle::destroyForcibly);
    }

    private synchronized void ask() {
        termination = true;
        processes().forEach(ProcessHandle::destroy);
    }

    private List<ProcessHandle> processes() {
        return running.values().stream()
                .flatMap(task -> Stream.concat(Stream.of(task), task.descendants()))
                .toList();
    }
}
