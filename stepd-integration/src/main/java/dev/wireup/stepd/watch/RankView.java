package dev.wireup.stepd.watch;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.Locale;

/**
 * One rank as its node sees it now.
 *
 * @param millis how long it has been in that state
 */
public record RankView(int rank, String host, long pid, State state, long millis) {
    /** {@code UNKNOWN} is for a node that does not answer. */
    public enum State {
        NOT_STARTED,
        STARTED,
        INITIALISED,
        IN_A_FENCE,
        FINALIZED,
        EXITED,
        UNKNOWN;

        public String words() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    static RankView read(PayloadReader in) {
        return new RankView(in.number(), in.text(), in.wide(), in.choice(State.values()), in.wide());
    }

    void writeTo(PayloadWriter out) {
        out.number(rank).text(host).wide(pid).choice(state).wide(millis);
    }
}
