package dev.wireup.node.process;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.supervisor.threads.CleanupStack;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;

/** Starts a {@link Shepherd} as a child of a pool's JVM. Main thread only. */
public final class ShepherdStarter {
    private ShepherdStarter() {}

    /** {@code product} is Wireup's folder, and {@code onExit} gets the shepherd's wait status. */
    public static Shepherd start(String product, RankStarter starter, ChildTracker children, IntConsumer onExit)
            throws IOException {
        try (var theirs = new CleanupStack()) {
            Descriptors.Ends orders = UnixSockets.pair();
            theirs.atEnd(() -> Descriptors.close(orders.reading()));
            Descriptors.Ends news;
            try {
                news = Descriptors.pipe();
            } catch (SystemError e) {
                Descriptors.close(orders.writing());
                throw e;
            }
            theirs.atEnd(() -> Descriptors.close(news.writing()));
            var shepherd = new Shepherd(orders.writing(), news.reading(), false);
            try {
                int pid = starter.start(commandFor(product, Map.of(0, orders.reading(), 1, news.writing())));
                children.spare(pid);
                children.watch(pid, onExit);
                return shepherd;
            } catch (IOException e) {
                shepherd.close();
                throw e;
            }
        }
    }

    private static RankCommand commandFor(String product, Map<Integer, Integer> descriptors) {
        // Otherwise each rank, between its fork and its exec, would look up the functions that only ranks call.
        Map<String, String> variables = Map.of("LD_BIND_NOW", "1");
        return new RankCommand(
                List.of(product + "/bin/wireup", "shepherd"), variables, "", "", List.of(), descriptors, Set.of());
    }
}
