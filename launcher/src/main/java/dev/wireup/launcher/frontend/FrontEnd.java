package dev.wireup.launcher.frontend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.Scratch;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.PmixServers;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.process.ThisJvm;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.threads.CleanupStack;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** The front end that has started this JVM. The control socket is descriptor 0. */
public final class FrontEnd extends ControlSocket {
    private static final int HANG_UP_MILLIS = 100;

    // Not through libc, which is still being loaded when the fields are read.
    private final InputStream input = new FileInputStream(FileDescriptor.in);
    private final OutputStream output = new FileOutputStream(FileDescriptor.in);
    private final byte[] buffer = new byte[8192];
    private final LaunchRequest request;
    private final JobContext context;
    private final Thread reader = new Thread(this::relay, "wireup-front-end");
    private @Nullable SignalListener listener;
    private boolean suspendedEarly;

    private FrontEnd() throws IOException {
        request = new LaunchRequest(readFields());
        int directory = request.number('w');
        Caller caller = request.caller(directory, new Streams(request.number('i'), 1, 2));
        String[] folder = request.text('s').split(" ", 2);
        context = new JobContext(
                caller,
                new Scratch(Integer.parseInt(folder[0]), directory, folder[1]),
                new ThisJvm(caller.product() + "/lib"),
                caller.shell().resources().limitOn(ResourceLimits.DESCRIPTORS).hard(),
                new CleanupStack(),
                new PmixServers());
    }

    public static FrontEnd connect() throws IOException {
        try {
            var frontEnd = new FrontEnd();
            frontEnd.reader.start();
            return frontEnd;
        } catch (EOFException e) {
            // The front end was killed. Nothing has started, and nobody is left to tell.
            Runtime.getRuntime().halt(0);
            throw e;
        }
    }

    public LaunchRequest request() {
        return request;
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

    /** For a server, which only has to stop when a signal would end a job or the front end has gone. */
    public void onEnd(Runnable stop) {
        listen(new SignalListener() {
            @Override
            public void onSignal(Signal signal) {
                if (signal.endsJob()) {
                    stop.run();
                }
            }

            @Override
            public void onGone() {
                stop.run();
            }
        });
    }

    /** Prints a message, before a job has output of its own to keep it in order with, and exits. */
    public void fail(Cause cause) {
        System.err.writeBytes(("wireup: " + cause.message() + "\n").getBytes(UTF_8));
        System.err.flush();
        exit(cause.status());
    }

    /** Gives the front end its exit status, and ends this JVM. */
    public void exit(int status) {
        context.scratch().removeKept();
        try {
            tell(status);
            // The JVM takes 300 ms longer to end while a thread is in a system call.
            reader.join(HANG_UP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    @Override
    protected String receive() throws IOException {
        return new String(buffer, 0, Math.max(0, input.read(buffer)), ISO_8859_1);
    }

    @Override
    protected void send(byte[] bytes) throws IOException {
        output.write(bytes);
    }

    private void relay() {
        readSignals(this::deliver);
        synchronized (this) {
            if (listener == null) {
                context.scratch().remove();
                Runtime.getRuntime().halt(0);
            } else {
                listener.onGone();
            }
        }
    }

    private synchronized void deliver(Signal signal) {
        if (listener != null) {
            listener.onSignal(signal);
        } else if (signal.endsJob()) {
            fail(Cause.interrupt(signal, caller().endedBy(signal)));
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            suspendedEarly = signal == Signal.TSTP;
        }
    }
}
