package dev.wireup.harness.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs pmiload under one launcher. A run that fails or gives a wrong answer ends the benchmark.
 *
 * @param launcher the command up to the number of ranks
 */
record LoadJob(String name, List<String> launcher, String pmiload, Map<String, String> variables) {
    private static final int LIMIT_SECONDS = 120;
    private static final int HOLD_SECONDS = 6;
    private static final Duration SETTLING = Duration.ofSeconds(2);
    private static final Pattern RESULT = Pattern.compile("ok size=(\\d+) seconds=([\\d.]+)\n");

    /** The whole job as its user waits for it, and the part between its first and last fence as rank 0 timed it. */
    record Times(double wholeMillis, double exchangeMillis) {}

    /** Of a node's daemon, while its ranks sleep. */
    record Idling(double megabytes, double cpuMillisPerSecond) {}

    LoadJob(String name, List<String> launcher, String pmiload) {
        this(name, launcher, pmiload, Map.of());
    }

    LoadJob with(String options) {
        return new LoadJob(
                name,
                Stream.concat(launcher.stream(), Stream.of(options.split(" "))).toList(),
                pmiload,
                variables);
    }

    /** The launcher and all that it starts. */
    LoadJob onOneCore() throws IOException {
        String cpu = Files.readString(Path.of("/proc/self/status"))
                .split("Cpus_allowed_list:\\s*", 2)[1]
                .split("\\D", 2)[0];
        return new LoadJob(
                name,
                Stream.concat(Stream.of("taskset", "-c", cpu), launcher.stream())
                        .toList(),
                pmiload,
                variables);
    }

    /** For a job that has news for its user even when it succeeds. */
    LoadJob withoutStderr() {
        Stream<String> shell = Stream.of("sh", "-c", "exec \"$@\" 2>/dev/null", "sh");
        return new LoadJob(name, Stream.concat(shell, launcher.stream()).toList(), pmiload, variables);
    }

    /** Another program of pmiload's folder, which prints the same line. */
    LoadJob running(String program) {
        return new LoadJob(
                name, launcher, Path.of(pmiload).resolveSibling(program).toString(), variables);
    }

    Times time(int ranks, String work) throws IOException, InterruptedException {
        ProcessBuilder command = command(ranks, work);
        long began = System.nanoTime();
        Process job = command.start();
        awaitSuccess(job);
        double wholeMillis = (System.nanoTime() - began) / 1e6;
        String output = new String(job.getInputStream().readAllBytes(), UTF_8);
        Matcher result = RESULT.matcher(output);
        if (!result.matches() || Integer.parseInt(result.group(1)) != ranks) {
            throw new IOException(name + " printed: " + output);
        }
        return new Times(wholeMillis, 1000 * Double.parseDouble(result.group(2)));
    }

    /** The milliseconds of any other command, which prints nothing. */
    double timeOf(int ranks, String... words) throws IOException, InterruptedException {
        ProcessBuilder command = command(ranks, List.of(words));
        long began = System.nanoTime();
        awaitSuccess(command.start());
        return (System.nanoTime() - began) / 1e6;
    }

    /** The milliseconds until {@code wc} has counted all that the ranks print. */
    double forward(int ranks, int megabytes) throws IOException, InterruptedException {
        long began = System.nanoTime();
        List<Process> both = ProcessBuilder.startPipeline(
                List.of(command(ranks, "1 print " + megabytes / ranks), new ProcessBuilder("wc", "-c")));
        awaitSuccess(both.get(0));
        String counted = new String(both.get(1).getInputStream().readAllBytes(), UTF_8).strip();
        if (Long.parseLong(counted) != megabytes * 1_000_000L) {
            throw new IOException(name + " forwarded " + counted + " bytes");
        }
        return (System.nanoTime() - began) / 1e6;
    }

    /** For a job with one daemon, which is every process that has the daemon's word on its command line. */
    Idling idle(int ranks) throws IOException, InterruptedException {
        Process job = command(ranks, "1 hold " + HOLD_SECONDS).start();
        while (job.descendants().filter(each -> Processes.runs(each, "pmiload")).count() < ranks) {
            if (job.waitFor(100, TimeUnit.MILLISECONDS)) {
                throw new IOException(name + " never had all its ranks running at once");
            }
        }
        Thread.sleep(SETTLING.toMillis());
        List<ProcessHandle> daemon = job.descendants()
                .filter(each -> each.info().commandLine().orElse("").matches(".*(stepd|daemon.options|pmi_proxy).*"))
                .toList();
        double before = Processes.cpuMillis(daemon);
        Thread.sleep(SETTLING.toMillis());
        var idling =
                new Idling(Processes.megabytes(daemon), (Processes.cpuMillis(daemon) - before) / SETTLING.toSeconds());
        awaitSuccess(job);
        if (idling.megabytes() == 0) {
            throw new IOException(name + " had no daemon");
        }
        return idling;
    }

    private ProcessBuilder command(int ranks, String work) {
        return command(
                ranks,
                Stream.concat(Stream.of(pmiload), Stream.of(work.split(" ", -1)))
                        .toList());
    }

    private ProcessBuilder command(int ranks, List<String> program) {
        var words = new ArrayList<>(launcher);
        words.addAll(List.of("-n", Integer.toString(ranks)));
        words.addAll(program);
        var command = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT);
        command.environment().putAll(variables);
        return command;
    }

    private void awaitSuccess(Process job) throws IOException, InterruptedException {
        if (!job.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS) || job.exitValue() != 0) {
            job.destroy();
            throw new IOException("a job failed under " + name);
        }
    }
}
