package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * The Spark application of the harness's contract suite, which has no Spark on its own class path. It starts a cluster
 * of two hosts with two slots each in the folder that it is given, prints a line, and serves until its stdin closes.
 *
 * <p>Each line of stdin names a folder with the files {@code command} and {@code properties}, a word to a line. When
 * the stage has ended, that folder has {@code records} or {@code exception}.
 */
final class ContractDriver {
    private static final int RANKS = 4;

    private ContractDriver() {}

    public static void main(String[] arguments) throws IOException {
        try (var cluster = new Cluster(Path.of(arguments[0]), 1)) {
            JavaSparkContext spark = cluster.start();
            cluster.awaitIdleExecutors();
            System.out.println("ready");
            new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(folder -> {
                // A case that failed may have left its stage running.
                spark.cancelAllJobs();
                new Thread(new FutureTask<>(() -> serve(spark, Path.of(folder)))).start();
            });
        }
        System.exit(0);
    }

    /** On a thread of its own, since local properties are a thread's. */
    private static Path serve(JavaSparkContext spark, Path folder) throws IOException {
        Path draft = folder.resolve("draft");
        try {
            for (String property : Files.readAllLines(folder.resolve("properties"))) {
                String[] parts = property.split("=", 2);
                spark.setLocalProperty(parts[0], parts[1]);
            }
            List<String> command = Files.readAllLines(folder.resolve("command"));
            List<String> records = MpiStage.pipe(spark.parallelize(List.<String>of(), RANKS), command)
                    .collect();
            return Files.move(Files.write(draft, records), folder.resolve("records"));
        } catch (Exception e) {
            return Files.move(Files.writeString(draft, String.valueOf(e.getMessage())), folder.resolve("exception"));
        }
    }
}
