package dev.wireup.spark;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.NodeSupervisor;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.spec.Recovery;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;

/** What the driver sends to every task of a stage. */
final class Program implements FlatMapFunction<Iterator<String>, String> {
    static final String JOIN_TIMEOUT = "spark.wireup.joinTimeout";
    static final String NODE_TIMEOUT = "spark.network.timeout";

    private static final long serialVersionUID = 1;
    private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    private final String id = UUID.randomUUID().toString();
    private final TicketCipher cipher = new TicketCipher();
    private final List<String> command;
    private final Duration joinTimeout;
    private final Duration nodeTimeout;

    Program(List<String> words, SparkConf settings) {
        command = new ArrayList<>(List.copyOf(words));
        if (command.isEmpty() || command.get(0).isEmpty()) {
            throw new IllegalArgumentException("the command names no program");
        } else if (command.stream().anyMatch(word -> word.contains("\0"))) {
            throw new IllegalArgumentException("a word of the command holds a NUL, which no program can be given");
        }
        joinTimeout = Duration.ofSeconds(settings.getTimeAsSeconds(JOIN_TIMEOUT, "10min"));
        if (joinTimeout.toSeconds() < 1 || joinTimeout.compareTo(MAX_TIMEOUT) > 0) {
            throw new IllegalArgumentException(
                    JOIN_TIMEOUT + " is from a second to a year, not " + settings.get(JOIN_TIMEOUT));
        }
        // Whoever has raised this for long pauses of the garbage collector means our agents too, which share them.
        long silence = settings.getTimeAsSeconds(NODE_TIMEOUT, "120s");
        nodeTimeout = Duration.ofSeconds(Math.max(1, Math.min(silence, MAX_TIMEOUT.toSeconds())));
    }

    @Override
    public Iterator<String> call(Iterator<String> records) throws IOException {
        return RankTask.run(this, BarrierTaskContext.get(), records);
    }

    String id() {
        return id;
    }

    TicketCipher cipher() {
        return cipher;
    }

    List<String> command() {
        return command;
    }

    Duration joinTimeout() {
        return joinTimeout;
    }

    Duration nodeTimeout() {
        return nodeTimeout;
    }

    /** As this executor runs it. */
    NodeSupervisor.Command commandHere() {
        var environment = new HashMap<String, String>();
        System.getenv().forEach((name, value) -> environment.put(name, ByteStrings.ofText(value)));
        return new NodeSupervisor.Command(
                command.stream().map(ByteStrings::ofText).toList(),
                ByteStrings.ofText(SparkFiles.getRootDirectory()),
                environment);
    }

    /** The job's local properties win over the executor's variables. */
    static JobSettings settingsOf(TaskContext task) throws UsageException {
        var variables = new HashMap<String, String>();
        for (JobSettings.Key key : JobSettings.Key.values()) {
            String variable = System.getenv().getOrDefault(key.variable(), "");
            variables.put(
                    key.variable(),
                    ByteStrings.ofText(Objects.requireNonNullElse(task.getLocalProperty(key.variable()), variable)));
        }
        JobSettings settings = JobSettings.under("Spark", variables);
        if (settings.recovery().rule() != Recovery.Rule.END) {
            throw new UsageException(
                    "under Spark a job cannot go on without a rank, since a barrier stage fails as a whole");
        }
        return settings;
    }
}
