package dev.wireup.supervisor.status;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.stacks.Place;

/** Whatever a Python rank has written to stderr, what is shown of it cannot steer a terminal. */
public final class TracebackFuzzer {
    private static final Place EXIT = new Place(Place.Activity.BLOCKED, "", "", "", "", false, "");

    private TracebackFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        Place place =
                Traceback.addTo(EXIT, new String(input, ISO_8859_1).lines().toList());
        assertThat(place.function() + place.source() + place.detail()).doesNotContainPattern("\\p{Cntrl}");
    }
}
