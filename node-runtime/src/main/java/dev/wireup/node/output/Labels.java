package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the lines of a job's output start with: the time, the rank and the user's own text, as far as asked for. */
final class Labels {
    private final JobSpec job;
    private final @Nullable DateTimeFormatter times;
    private final long startNanos = System.nanoTime();

    Labels(JobSpec job) {
        this.job = job;
        // In UTC, since this JVM's zone need not be the caller's.
        times = job.streams().stamped()
                ? DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS'Z '", Locale.ROOT)
                        .withZone(ZoneOffset.UTC)
                : null;
    }

    boolean areWanted() {
        return job.streams().labelled()
                || job.streams().markup() != JobSpec.Markup.NONE
                || times != null
                || job.streams().prefix().isPresent();
    }

    boolean areXml() {
        return job.streams().markup() == JobSpec.Markup.XML;
    }

    /** From any thread. */
    byte[] of(StreamRoute route) {
        var label = new StringBuilder(times == null ? "" : times.format(Instant.now()));
        JobSpec.Markup markup = job.streams().markup();
        if (markup == JobSpec.Markup.FULL_NAME || markup == JobSpec.Markup.DETAILED) {
            label.append('[')
                    .append(route.step() + 1)
                    .append(',')
                    .append(route.rank())
                    .append(']');
            label.append(
                    markup == JobSpec.Markup.DETAILED
                            ? "[" + job.cluster().hostOf(route.node() + 1).name() + "]"
                            : "");
            label.append('<').append(route.streamName()).append(">: ");
        } else if (job.streams().labelled()) {
            label.append(route.label());
        }
        Optional<FilePattern> prefix = job.streams().prefix();
        if (prefix.isPresent()) {
            String host = job.cluster().hostOf(route.node() + 1).name();
            long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos);
            label.append(prefix.get().expand(route.step(), route.rank(), host, route.node(), seconds));
        }
        return label.toString().getBytes(ISO_8859_1);
    }
}
