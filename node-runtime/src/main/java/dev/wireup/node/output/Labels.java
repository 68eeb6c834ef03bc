package dev.wireup.node.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;

/** What each line of a labelled stream starts with. Any thread may call it. */
final class Labels {
    private final boolean ranks;
    private final Optional<DateTimeFormatter> times;

    /** Times are in UTC, since this JVM's zone need not be the caller's. */
    Labels(boolean ranks, boolean times) {
        this.ranks = ranks;
        this.times = times
                ? Optional.of(DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS'Z '", Locale.ROOT)
                        .withZone(ZoneOffset.UTC))
                : Optional.empty();
    }

    byte[] of(StreamRoute route) {
        String time = times.isPresent() ? times.get().format(Instant.now()) : "";
        return (ranks ? time + route.label() : time).getBytes(UTF_8);
    }
}
