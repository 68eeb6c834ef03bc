package dev.wireup.node.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A pooled job's parent on one node. shepherd.c is the other end, and describes the records. */
public final class Shepherd implements Parent {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int ORDER_BYTES = (1 + UnixSockets.MAX_PASSED) * Integer.BYTES;
    private static final int NEWS_BYTES = 32;
    private static final int NEWS_AT_ONCE = 32;

    private final int orders;
    private final int news;
    private final boolean forOneJob;
    private boolean reading;
    private boolean closed;
    private int pid;

    // Guarded by this.
    private @Nullable Listener listener;
    private long started;
    private long childlessAfter;
    private boolean sealed;
    private boolean lost;

    /** Takes both descriptors. One that is {@code forOneJob} ends with its last child, which saves its caller time. */
    public Shepherd(int orders, int news, boolean forOneJob) {
        this.orders = orders;
        this.news = news;
        this.forOneJob = forOneJob;
    }

    /** A new job may begin once the last has left it {@link #isFree}. */
    @Override
    public synchronized void report(Listener given) {
        listener = given;
        sealed = false;
    }

    @Override
    public synchronized void seal() {
        sealed = true;
        checkChildless();
    }

    @Override
    public synchronized Optional<ProcessHandle> handle() {
        return pid == 0 || lost ? Optional.empty() : ProcessHandle.of(pid);
    }

    public synchronized boolean isFree() {
        return !lost && childlessAfter == started;
    }

    /** It then kills whatever is left, and ends. Harmless twice. */
    public synchronized void close() {
        if (!closed) {
            closed = true;
            listener = null;
            if (!isFree() && !lost && pid != 0) {
                Libc.KILL.call(pid, Signal.CONT.number());
            }
            Descriptors.close(orders);
            if (!reading) {
                Descriptors.close(news);
            }
        }
    }

    @Override
    public int start(String instructions, Collection<Integer> named) throws IOException {
        List<Integer> descriptors = List.copyOf(named);
        byte[] text = instructions.getBytes(ISO_8859_1);
        byte[] whole = new byte[ORDER_BYTES + text.length];
        ByteBuffer order = ByteBuffer.wrap(whole).order(ByteOrder.nativeOrder()).putInt(text.length);
        descriptors.forEach(order::putInt);
        order.put(ORDER_BYTES, text);
        UnixSockets.send(orders, whole, descriptors);
        if (!reading) {
            reading = true;
            Workers.start(this::readNews);
            pid = readAnswer();
        }
        int answer = readAnswer();
        if (answer < 0) {
            throw new SystemError(-answer);
        }
        synchronized (this) {
            started++;
        }
        return answer;
    }

    private int readAnswer() throws IOException {
        ByteBuffer answer = Descriptors.struct(Integer.BYTES);
        if (!Descriptors.awaitReadable(orders, PATIENCE) || Descriptors.read(orders, answer) != Integer.BYTES) {
            UnixSockets.shutDown(orders);
            throw new IOException("the process that starts the ranks does not answer");
        }
        return answer.getInt(0);
    }

    private void readNews() {
        ByteBuffer records = Descriptors.struct(NEWS_AT_ONCE * NEWS_BYTES);
        try {
            while (Descriptors.read(news, records.clear()) > 0) {
                for (records.flip(); records.hasRemaining(); ) {
                    onExit(
                            records.getInt(),
                            records.getInt(),
                            records.getLong(),
                            new Usage(records.getLong(), records.getLong()));
                }
            }
        } catch (SystemError e) {
            LoggerFactory.getLogger(Shepherd.class).debug("The shepherd has gone: {}", e.getMessage());
        } finally {
            // This thread may outlive the job whose guard it has, so the present job must hear of an error too.
            Descriptors.close(news);
            onEnd();
        }
    }

    private synchronized void onExit(int child, int waitStatus, long lastAfter, Usage usage) {
        childlessAfter = lastAfter;
        if (listener != null) {
            listener.onExit(child, waitStatus, usage);
        }
        checkChildless();
    }

    private synchronized void onEnd() {
        lost = true;
        if (listener != null) {
            listener.onLost();
        }
    }

    private void checkChildless() {
        if (sealed && childlessAfter == started && listener != null) {
            listener.onChildless();
            listener = null;
            if (forOneJob && !closed) {
                UnixSockets.shutDown(orders);
            }
        }
    }
}
