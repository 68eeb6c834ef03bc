package dev.wireup.harness.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pool that is up only while its rows are measured. */
final class BenchPool {
    /** In place of options: the pool that a job leaves behind. */
    static final String AUTOMATIC = "auto";

    /** Longer than such a pool warms up. */
    private static final Duration SETTLING = Duration.ofSeconds(5);

    private final String wireup;
    private final String name = "benchmark-" + ProcessHandle.current().pid();
    private @Nullable String options;

    BenchPool(Path mpiexec) {
        wireup = mpiexec.resolveSibling("../bin/wireup").toString();
    }

    /** With no Java to be found, a job that starts cold fails. */
    Map<String, String> variables() {
        return Map.of("WIREUP_POOL", name, "WIREUP_JAVA", "/absent");
    }

    Map<String, String> automaticVariables() {
        return Map.of("WIREUP_POOL", AUTOMATIC, "WIREUP_JAVA", "/absent");
    }

    /** Null for no pool. */
    void use(@Nullable String wanted) throws IOException, InterruptedException {
        if (Objects.equals(wanted, options)) {
            return;
        } else if (options != null) {
            run("stop --name " + (options.equals(AUTOMATIC) ? AUTOMATIC : name));
        }
        options = wanted;
        if (AUTOMATIC.equals(wanted)) {
            var first = new ProcessBuilder(wireup, "run", "true").inheritIO();
            first.environment().put("WIREUP_POOL", AUTOMATIC);
            if (first.start().waitFor() != 0) {
                throw new IOException("the job that was to leave a pool behind failed");
            }
            Thread.sleep(SETTLING.toMillis());
        } else if (wanted != null) {
            long began = System.nanoTime();
            run("start --name " + name + " " + wanted);
            System.out.printf(
                    Locale.ROOT,
                    "  (a pool of %s started in %.1f s)%n",
                    wanted.isEmpty() ? "one node" : "faked nodes",
                    (System.nanoTime() - began) / 1e9);
        }
    }

    List<ProcessHandle> processes() throws IOException, InterruptedException {
        Matcher pid = Pattern.compile("(?m)^" + name + ": pid (\\d+)").matcher(run("list"));
        if (!pid.find()) {
            throw new IOException("the pool has gone");
        }
        return ProcessHandle.of(Long.parseLong(pid.group(1)))
                .orElseThrow()
                .descendants()
                .toList();
    }

    private String run(String arguments) throws IOException, InterruptedException {
        Process command = new ProcessBuilder(Stream.concat(Stream.of(wireup, "pool"), Stream.of(arguments.split(" ")))
                        .toList())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(command.getInputStream().readAllBytes(), UTF_8);
        if (command.waitFor() != 0) {
            throw new IOException("wireup pool " + arguments + " failed");
        }
        return output;
    }
}
