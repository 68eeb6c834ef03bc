package dev.wireup.pmix.library;

import java.io.FileOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The JVM behind a {@link ChildServer}. It ends with its stdin, so also when its parent is killed. */
public final class ServerMain {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;

    /** HUP, INT, QUIT, USR1, USR2 and TERM, which a batch system sends to every process and means for the ranks. */
    private static final List<Integer> IGNORED_SIGNALS = List.of(1, 2, 3, 10, 12, 15);

    private static final int SIG_IGN = 1;

    private ServerMain() {}

    public static void main(String[] ignored) throws IOException {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            System.err.println(error);
            Runtime.getRuntime().halt(1);
        });
        for (int signal : IGNORED_SIGNALS) {
            Native.callLibc("signal", signal, SIG_IGN);
        }
        // What libpmix prints must not land among the messages.
        var messages = new FileOutputStream("/proc/self/fd/" + STDOUT);
        Native.callLibc("dup2", STDERR, STDOUT);
        var server = new InProcessServer(message -> MessageStreams.write(messages, message));
        // A call of libpmix's may hang, and this thread must still see the end.
        ExecutorService caller = Executors.newSingleThreadExecutor(ChildServer::thread);
        MessageStreams.readAll(System.in, message -> caller.execute(() -> server.receive(message)));
        Runtime.getRuntime().halt(0);
    }
}
