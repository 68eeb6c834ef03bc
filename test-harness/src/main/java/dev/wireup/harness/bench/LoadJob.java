package dev.wireup.harness.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs pmiload under one launcher. A run that fails or gives a wrong answer ends the benchmark.
 *
 * @param launcher the command up to the number of ranks
 */
record LoadJob(String name, List<String> launcher, String pmiload) {
    private static final int LIMIT_SECONDS = 120;
    private static final int HOLD_SECONDS = 4;
    private static final Pattern RESULT = Pattern.compile("ok size=(\\d+) seconds=([\\d.]+)\n");
    private static final Pattern PSS = Pattern.compile("(?m)^Pss: +(\\d+) kB");

    /** The whole job as its user waits for it, and the part between its first and last fence as rank 0 timed it. */
    record Times(double wholeMillis, double exchangeMillis) {}

    LoadJob with(String options) {
        return new LoadJob(
                name,
                Stream.concat(launcher.stream(), Stream.of(options.split(" "))).toList(),
                pmiload);
    }

    /** Another program of pmiload's folder, which prints the same line. */
    LoadJob running(String program) {
        return new LoadJob(
                name, launcher, Path.of(pmiload).resolveSibling(program).toString());
    }

    Times time(int ranks, String work) throws IOException, InterruptedException {
        Process job = start(ranks, work);
        long began = System.nanoTime();
        awaitSuccess(job);
        double wholeMillis = (System.nanoTime() - began) / 1e6;
        String output = new String(job.getInputStream().readAllBytes(), UTF_8);
        Matcher result = RESULT.matcher(output);
        if (!result.matches() || Integer.parseInt(result.group(1)) != ranks) {
            throw new IOException(name + " printed: " + output);
        }
        return new Times(wholeMillis, 1000 * Double.parseDouble(result.group(2)));
    }

    /** The peak, over a job whose ranks fence and then sleep, of all its processes but the ranks. */
    double launcherMegabytes(int ranks) throws IOException, InterruptedException {
        Process job = start(ranks, "1 hold " + HOLD_SECONDS);
        long peakKibibytes = 0;
        for (int sample = 0; sample < 10 * LIMIT_SECONDS && !job.waitFor(100, TimeUnit.MILLISECONDS); sample++) {
            List<ProcessHandle> all =
                    Stream.concat(Stream.of(job.toHandle()), job.descendants()).toList();
            List<ProcessHandle> others =
                    all.stream().filter(each -> !isRank(each)).toList();
            if (all.size() - others.size() == ranks) {
                peakKibibytes = Math.max(
                        peakKibibytes, others.stream().mapToLong(LoadJob::pss).sum());
            }
        }
        awaitSuccess(job);
        if (peakKibibytes == 0) {
            throw new IOException(name + " never had all its ranks running at once");
        }
        return peakKibibytes * 1024 / 1e6;
    }

    private Process start(int ranks, String work) throws IOException {
        var command = new ArrayList<>(launcher);
        command.addAll(List.of("-n", Integer.toString(ranks), pmiload));
        command.addAll(List.of(work.split(" ", -1)));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private void awaitSuccess(Process job) throws IOException, InterruptedException {
        if (!job.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS) || job.exitValue() != 0) {
            job.destroy();
            throw new IOException("a job failed under " + name);
        }
    }

    private static boolean isRank(ProcessHandle process) {
        return process.info().command().orElse("").endsWith("/pmiload");
    }

    private static long pss(ProcessHandle process) {
        try {
            Matcher pss = PSS.matcher(Files.readString(Path.of("/proc/" + process.pid() + "/smaps_rollup")));
            return pss.find() ? Long.parseLong(pss.group(1)) : 0;
        } catch (IOException ended) {
            return 0;
        }
    }
}
