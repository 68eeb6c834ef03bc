package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.slf4j.LoggerFactory;

/**
 * Where a task runs. The tasks of one location are one node, even in different executors.
 *
 * @param host the executor's name in Spark
 * @param container tells apart executors that have one name but cannot share memory, files or loopback
 */
record TaskLocation(String host, String container) {
    private static final String CONTAINER = findContainer();

    /** A node's name, and its ranks in order. The task of the first one serves it. */
    record Node(String name, List<Integer> ranks) {}

    static TaskLocation here() {
        return new TaskLocation(SparkEnv.get().blockManager().blockManagerId().host(), CONTAINER);
    }

    /** Ignores what follows the location. */
    static TaskLocation parse(String text) {
        String[] fields = text.split(" ", -1);
        return new TaskLocation(fields[0], fields[1]);
    }

    String encode() {
        return host + " " + container;
    }

    /** {@code locations} has one for each rank. */
    Node nodeAmong(List<TaskLocation> locations) {
        int amongSameHost = locations.stream()
                .filter(location -> location.host.equals(host))
                .distinct()
                .toList()
                .indexOf(this);
        return new Node(
                amongSameHost == 0 ? host : host + "#" + (amongSameHost + 1),
                IntStream.range(0, locations.size())
                        .filter(rank -> locations.get(rank).equals(this))
                        .boxed()
                        .toList());
    }

    private static String findContainer() {
        try {
            var facts = new StringJoiner(" ")
                    .add(Files.readString(Path.of("/proc/sys/kernel/random/boot_id")))
                    .add(Files.getAttribute(Path.of("/dev/shm"), "unix:dev").toString())
                    .add(Files.getAttribute(Path.of("/proc/self"), "unix:uid").toString());
            for (String namespace : List.of("net", "pid", "ipc")) {
                facts.add(Files.readSymbolicLink(Path.of("/proc/self/ns", namespace))
                        .toString());
            }
            return UUID.nameUUIDFromBytes(facts.toString().getBytes(UTF_8)).toString();
        } catch (IOException e) {
            LoggerFactory.getLogger(MpiStage.class).info("This executor is a node by itself: {}", e.toString());
            return UUID.randomUUID().toString();
        }
    }
}
