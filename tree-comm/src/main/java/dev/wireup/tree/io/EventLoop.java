package dev.wireup.tree.io;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Timers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One thread that owns a selector, a mailbox and timers. Other threads may only {@link #post}, {@link #call} and
 * {@link #stop}, and {@link #lend} it.
 */
public final class EventLoop implements Timers {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Selector selector;
    private final List<SelectableChannel> spared = new ArrayList<>(0);
    private final Thread thread;
    private final Queue<Runnable> mailbox = new ConcurrentLinkedQueue<>();
    private final TreeSet<Alarm> alarms;
    private final ByteBuffer readBuffer;
    private final ByteBuffer writeBuffer;
    private final Consumer<SelectionKey> dispatcher = this::dispatch;
    private final List<Consumer<Throwable>> crashHandlers = new CopyOnWriteArrayList<>();
    private final @Nullable EventLoop lender;
    private final Runnable unwatchLender;
    private long alarmsMade;
    private boolean givenBack;
    private volatile boolean stopping;

    private record Registration(EventLoop loop, Runnable onReady) {}

    private EventLoop(String name) throws IOException {
        selector = Selector.open();
        alarms = new TreeSet<>();
        readBuffer = DirectBuffers.take();
        writeBuffer = DirectBuffers.take();
        lender = null;
        unwatchLender = () -> {};
        thread = new Thread(this::run, name);
        thread.setDaemon(true);
    }

    private EventLoop(EventLoop lender) {
        selector = lender.selector;
        alarms = lender.alarms;
        readBuffer = lender.readBuffer;
        writeBuffer = lender.writeBuffer;
        thread = lender.thread;
        this.lender = lender;
        unwatchLender = lender.onCrash(this::tellOfCrash);
    }

    public static EventLoop start(String name) throws IOException {
        var loop = new EventLoop(name);
        loop.thread.start();
        return loop;
    }

    /** Another loop on the same thread, which can be ended alone by {@link #giveBack}. */
    public EventLoop lend() {
        return new EventLoop(this);
    }

    /**
     * Ends a loop that was lent as {@link #stop} would, so nothing that it was given runs any more. But the thread goes
     * on, and runs {@code then}. It does not wait, and does nothing and returns false a second time.
     */
    public synchronized boolean giveBack(Runnable then) {
        if (stopping) {
            return false;
        }
        stopping = true;
        requireNonNull(lender).post(() -> {
            givenBack = true;
            unwatchLender.run();
            alarms.removeIf(alarm -> alarm.isOf(this));
            for (SelectionKey key : selector.keys()) {
                if (((Registration) key.attachment()).loop() == this) {
                    Closeables.closeQuietly(key.channel());
                }
            }
            then.run();
        });
        return true;
    }

    /** Tells the handler when something on the loop throws, until the result is run. The loop itself goes on. */
    public Runnable onCrash(Consumer<Throwable> handler) {
        crashHandlers.add(handler);
        return () -> crashHandlers.remove(handler);
    }

    public boolean hasStopped() {
        return stopping;
    }

    public boolean isCurrentThread() {
        return Thread.currentThread().equals(thread);
    }

    /** Runs a task on the loop, after those posted before it. A stopped loop drops it. */
    public void post(Runnable task) {
        offer(task);
    }

    private boolean offer(Runnable task) {
        if (lender != null) {
            synchronized (this) {
                return !stopping && lender.offer(task);
            }
        }
        mailbox.add(task);
        // The loop empties its mailbox once after it sees the flag, so the task is either run or taken back.
        if (stopping && mailbox.remove(task)) {
            return false;
        }
        if (!isCurrentThread()) {
            selector.wakeup();
        }
        return true;
    }

    /** Runs a task on the loop and waits, with a bound, for its result. */
    public <T> T call(Callable<T> task) throws IOException {
        var result = new FutureTask<>(task);
        if (isCurrentThread() && !givenBack) {
            result.run();
        } else if (!offer(result)) {
            throw new IOException("the agent has stopped");
        }
        return Waits.result(result, PATIENCE, "the agent thread");
    }

    /** Runs what has been posted, closes every channel and joins the thread. Harmless twice, or once given back. */
    public void stop() {
        if (lender != null) {
            if (!stopping) {
                lender.stop();
            }
            return;
        }
        stopping = true;
        selector.wakeup();
        if (!isCurrentThread()) {
            Waits.join(thread, PATIENCE);
        }
    }

    @Override
    public Timer schedule(Duration delay, Runnable action) {
        long serial = lender == null ? alarmsMade++ : lender.alarmsMade++;
        var alarm = new Alarm(System.nanoTime() + delay.toNanos(), serial, action);
        if (!givenBack) {
            alarms.add(alarm);
        }
        return alarm;
    }

    /** Runs the action whenever the channel is ready, until that is closed or registered anew. */
    public SelectionKey register(SelectableChannel channel, int interest, Runnable onReady) throws IOException {
        return channel.configureBlocking(false).register(selector, interest, new Registration(this, onReady));
    }

    /** The channel stays open when the loop stops. */
    public void spare(SelectableChannel channel) {
        spared.add(channel);
    }

    /** Shared by all channels: what is read into it must be taken before the handler returns. */
    ByteBuffer readBuffer() {
        return readBuffer.clear();
    }

    /** Shared too. The JDK would otherwise copy all that it is offered, however little the socket then takes. */
    ByteBuffer writeBuffer() {
        return writeBuffer.clear();
    }

    private void run() {
        try {
            while (!stopping) {
                select();
                runMailbox();
                while (!alarms.isEmpty() && alarms.first().due - System.nanoTime() <= 0) {
                    guarded(requireNonNull(alarms.pollFirst()).action);
                }
            }
        } catch (IOException e) {
            crashed(e);
        } finally {
            stopping = true;
            runMailbox();
            for (SelectionKey key : selector.keys()) {
                if (!spared.contains(key.channel())) {
                    Closeables.closeQuietly(key.channel());
                }
            }
            Closeables.closeQuietly(selector);
            DirectBuffers.give(readBuffer);
            DirectBuffers.give(writeBuffer);
        }
    }

    private void select() throws IOException {
        if (!mailbox.isEmpty()) {
            selector.selectNow(dispatcher);
        } else if (alarms.isEmpty()) {
            selector.select(dispatcher);
        } else {
            long millis = TimeUnit.NANOSECONDS.toMillis(alarms.first().due - System.nanoTime());
            selector.select(dispatcher, Math.max(1, millis + 1));
        }
    }

    private void runMailbox() {
        // Tasks post tasks. The budget keeps such a chain from starving the sockets.
        Runnable task;
        for (int budget = 1024; (budget > 0 || stopping) && (task = mailbox.poll()) != null; budget--) {
            guarded(task);
        }
    }

    private void dispatch(SelectionKey key) {
        try {
            if (key.isValid()) {
                ((Registration) key.attachment()).onReady().run();
            }
        } catch (RuntimeException | Error e) {
            Closeables.closeQuietly(key.channel());
            crashed(e);
        }
    }

    private void guarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            crashed(e);
        }
    }

    private void crashed(Throwable error) {
        tellOfCrash(error);
        LoggerFactory.getLogger(EventLoop.class).error("Unexpected error in {}", thread.getName(), error);
    }

    private void tellOfCrash(Throwable error) {
        crashHandlers.forEach(handler -> handler.accept(error));
    }

    private final class Alarm implements Timer, Comparable<Alarm> {
        private final long due;
        private final long serial;
        private final Runnable action;

        Alarm(long due, long serial, Runnable action) {
            this.due = due;
            this.serial = serial;
            this.action = action;
        }

        boolean isOf(EventLoop loop) {
            return loop == EventLoop.this;
        }

        @Override
        public void cancel() {
            alarms.remove(this);
        }

        @Override
        public int compareTo(Alarm other) {
            return due == other.due ? Long.compare(serial, other.serial) : Long.signum(due - other.due);
        }
    }
}
