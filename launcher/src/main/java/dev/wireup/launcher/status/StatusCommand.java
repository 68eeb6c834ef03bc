package dev.wireup.launcher.status;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.Strictness;
import dev.wireup.launcher.cli.Command;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.report.JsonFields;
import dev.wireup.supervisor.status.StatusServer;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code wireup status}, {@code why}, {@code stacks}, {@code continue} and {@code kill}. */
public final class StatusCommand {
    private static final int FORMAT_VERSION = 1;
    private static final Duration QUICK = Duration.ofSeconds(8);
    private static final Duration SLOW = Duration.ofSeconds(45);
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);
    private static final int LOOKS_FOR_START = 100;
    /** What could steer a terminal. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\n]]");

    private StatusCommand() {}

    /** Returns what to print. */
    public static String run(Command.Inspect command) throws IOException, InterruptedException {
        boolean listing = command.job().isEmpty();
        List<JobSocket> jobs = listing ? JobSocket.all() : named(command.job().get());
        String question = listing && command.question().equals("status") ? "summary" : command.question();
        return show(question, listing, jobs, JobSocket.askAll(jobs, question, isSlow(question) ? SLOW : QUICK));
    }

    private static boolean isSlow(String question) {
        return question.endsWith("stacks") || question.startsWith("why");
    }

    static String show(String question, boolean listing, List<JobSocket> jobs, Map<JobSocket, String> answers)
            throws IOException {
        // One step of a Slurm job may end while the others are looked at.
        boolean ofSteps = isSlow(question)
                && !question.endsWith("json")
                && jobs.size() > 1
                && answers.values().stream().anyMatch(answer -> !answer.isEmpty());
        var text = new StringBuilder();
        var parsed = new ArrayList<Object>();
        for (JobSocket job : jobs) {
            String answer = answers.get(job);
            Optional<Object> json = question.endsWith("json") ? objectIn(answer) : Optional.empty();
            if (!listing && !ofSteps) {
                requireSuccess(job, question, answer, json.isPresent());
            }
            parsed.add(json.orElse(new JsonFields().with("id", job.id()).with("waiting_for", List.of())));
            text.append(listing ? lineFor(job, answer) : ofSteps ? sectionFor(job, answer) : answer);
        }
        return question.endsWith("json")
                ? escaped(
                        new JsonFields()
                                .with("version", FORMAT_VERSION)
                                .with("jobs", parsed)
                                .toJson(),
                        "\\\\u%04x")
                : escaped(text.toString(), "\\\\x%02x");
    }

    /** A job's own id wins. A Slurm job's id names each of its steps. */
    private static List<JobSocket> named(String id) throws IOException, InterruptedException {
        List<JobSocket> jobs = withOwnId(id);
        for (int look = 0; jobs.isEmpty() && look < LOOKS_FOR_START && isWireup(id); look++) {
            Thread.sleep(BETWEEN_LOOKS.toMillis());
            jobs = withOwnId(id);
        }
        if (jobs.isEmpty()) {
            List<JobSocket> all = JobSocket.all();
            Map<JobSocket, String> slurmIds = JobSocket.askAll(all, "slurm id", QUICK);
            jobs = all.stream()
                    .filter(job -> (slurmIds.getOrDefault(job, "") + ".").startsWith(id + "."))
                    .toList();
        }
        if (jobs.isEmpty()) {
            throw new IOException("you have no job " + id + " on this host; wireup status lists them."
                    + " For a Slurm job, ask on the host of its srun or mpiexec");
        }
        return jobs;
    }

    private static List<JobSocket> withOwnId(String id) throws IOException {
        return JobSocket.all().stream()
                .filter(job -> Long.toString(job.id()).equals(id))
                .toList();
    }

    /** Whether the id is the pid of a front end, whose job may still be starting. */
    private static boolean isWireup(String id) {
        return id.matches("\\d{1,9}")
                && ProcessHandle.of(Long.parseLong(id))
                        .flatMap(process -> process.info().command())
                        .filter(program -> new File(new File(program).getParent(), "../lib/wireup.jar").exists())
                        .isPresent();
    }

    private static void requireSuccess(JobSocket job, String question, @Nullable String answer, boolean isJson)
            throws IOException {
        if (StatusServer.UNKNOWN_QUESTION.equals(answer)) {
            throw new IOException("job " + job.id() + " runs under an older Wireup, which cannot do that");
        } else if (answer == null
                || (question.endsWith("json") && !isJson)
                || (question.equals("why") && answer.isEmpty())) {
            throw new IOException("job " + job.id() + " does not answer");
        } else if (question.equals("continue") && !answer.isEmpty()) {
            throw new IOException(ByteStrings.readable(ByteStrings.ofText(answer.strip())));
        }
    }

    private static String lineFor(JobSocket job, @Nullable String answer) {
        String line =
                answer == null || answer.isEmpty() ? "job " + job.id() + " does not answer" : answer.split("\n", 2)[0];
        return line + userOf(job) + "\n";
    }

    private static String sectionFor(JobSocket job, @Nullable String answer) {
        return answer == null || answer.isEmpty()
                ? lineFor(job, null)
                : "job " + job.id() + userOf(job) + ":\n" + answer;
    }

    private static String userOf(JobSocket job) {
        return job.isOwn() ? "" : " (user " + job.owner().getName() + ")";
    }

    private static Optional<Object> objectIn(@Nullable String answer) {
        try {
            return Optional.ofNullable(
                    new GsonBuilder().setStrictness(Strictness.STRICT).create().fromJson(answer, JsonObject.class));
        } catch (JsonParseException malformed) {
            return Optional.empty();
        }
    }

    private static String escaped(String text, String format) {
        return CONTROL.matcher(text)
                .replaceAll(control -> format.formatted((int) control.group().charAt(0)));
    }
}
