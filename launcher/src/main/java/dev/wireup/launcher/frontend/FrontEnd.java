package dev.wireup.launcher.frontend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.Scratch;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.process.ThisJvm;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.CleanupStack;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The control socket, which is this JVM's descriptor 0. Its format is described in front-end.c. */
public final class FrontEnd {
    /** What the front end sends, in place of a signal, to see whether this JVM still runs. */
    public static final int PING = 0;

    /** The answer to that. Less a number of seconds, it announces a job's timeout. */
    public static final int ALIVE = -(1 << 30);

    private static final int HANG_UP_MILLIS = 100;

    private final InputStream input;
    private final OutputStream output = new FileOutputStream(FileDescriptor.in);
    private final Handover handover;
    private final JobContext context;
    private final Thread reader = new Thread(this::relay, "wireup-front-end");

    private @Nullable SignalListener listener;
    private boolean suspendedEarly;

    private FrontEnd(InputStream input, Handover handover) {
        this.input = input;
        this.handover = handover;
        int directory = handover.number('w');
        Caller caller = handover.caller(directory, new Streams(handover.number('i'), 1, 2));
        String[] folder = handover.text('s').split(" ", 2);
        context = new JobContext(
                caller,
                new Scratch(Integer.parseInt(folder[0]), directory, folder[1]),
                new ThisJvm(caller.product() + "/lib"),
                caller.shell().resources().limitOn(ResourceLimits.DESCRIPTORS).hard(),
                new CleanupStack());
    }

    public static FrontEnd connect() throws IOException {
        var input = new BufferedInputStream(new FileInputStream(FileDescriptor.in));
        var handover = new Handover();
        for (String field = readField(input); !field.isEmpty(); field = readField(input)) {
            handover.add(field);
        }
        var frontEnd = new FrontEnd(input, handover);
        frontEnd.reader.start();
        return frontEnd;
    }

    public Handover handover() {
        return handover;
    }

    public JobContext context() {
        return context;
    }

    public Caller caller() {
        return context.caller();
    }

    /** Until this is called nothing has been started, and a signal that would end the job just ends the JVM. */
    public synchronized void listen(SignalListener job) {
        listener = job;
        if (suspendedEarly) {
            job.onSignal(Signal.TSTP);
        }
    }

    /** Prints a message, before a job has output of its own to keep it in order with, and exits. */
    public void fail(int status, String message) {
        System.err.writeBytes(("wireup: " + message + "\n").getBytes(UTF_8));
        System.err.flush();
        exit(status);
    }

    /** Gives the front end its exit status, and ends this JVM. */
    public void exit(int status) {
        context.scratch().removeKept();
        try {
            tell(status);
            // The JVM takes 300 ms longer to end while a thread is in a system call.
            reader.join(HANG_UP_MILLIS);
        } catch (IOException | InterruptedException e) {
            LoggerFactory.getLogger(FrontEnd.class).debug("The front end is gone: {}", e.getMessage());
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    /** Has the front end kill this JVM and its descendants unless this is called again in time. */
    public void killUnlessHeardWithin(Duration patience) {
        tellIfThere(-(int) Math.min(-ALIVE - 1, patience.toSeconds() + 1));
    }

    /** The front end sees to it that the job ends then, even if this JVM has been stopped. Zero is no timeout. */
    public void announce(Duration timeout) {
        if (!timeout.isZero()) {
            tellIfThere(announcementOf(timeout));
        }
    }

    public static int announcementOf(Duration timeout) {
        return ALIVE - (int) timeout.plusMillis(999).toSeconds();
    }

    private void tellIfThere(int number) {
        try {
            tell(number);
        } catch (IOException e) {
            LoggerFactory.getLogger(FrontEnd.class).debug("The front end is gone: {}", e.getMessage());
        }
    }

    private void tell(int number) throws IOException {
        output.write(ByteBuffer.allocate(Integer.BYTES)
                .order(ByteOrder.nativeOrder())
                .putInt(number)
                .array());
    }

    private void relay() {
        try {
            for (int number = input.read(); number >= 0; number = input.read()) {
                if (number == PING) {
                    tellIfThere(ALIVE);
                }
                Signal.of(number).ifPresent(this::deliver);
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(FrontEnd.class).debug("The control socket broke: {}", e.getMessage());
        }
        deliverEnd();
    }

    private synchronized void deliver(Signal signal) {
        if (listener != null) {
            listener.onSignal(signal);
        } else if (signal.endsJob()) {
            fail(signal.exitStatus(), caller().endedBy(signal));
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            suspendedEarly = signal == Signal.TSTP;
        }
    }

    private synchronized void deliverEnd() {
        if (listener == null) {
            context.scratch().remove();
            Runtime.getRuntime().halt(0);
        } else {
            listener.onGone();
        }
    }

    private static String readField(InputStream input) throws IOException {
        var field = new ByteArrayOutputStream();
        for (int each = input.read(); each != 0; each = input.read()) {
            if (each < 0) {
                // The front end was killed. Nothing has started, and nobody is left to tell.
                Runtime.getRuntime().halt(0);
            }
            field.write(each);
        }
        return field.toString(ISO_8859_1);
    }
}
