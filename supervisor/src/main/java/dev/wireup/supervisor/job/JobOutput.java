package dev.wireup.supervisor.job;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Where a job's output goes. Any thread may call it, and is never made to wait. */
public interface JobOutput {
    /** Writes a line of ours at once. */
    void trace(String line);

    /** Writes a message of ours after the ranks' last words, which the message may depend on. */
    default void announce(Supplier<String> message) {
        trace(message.get());
    }

    default void announce(String message) {
        announce(() -> message);
    }

    /** Writes a rank's text that came by another way than its streams. It has one char per byte. */
    void print(boolean toStderr, String text);

    /** Of a rank's stderr, if that passes through us. */
    default List<String> lastLinesOf(int step, int rank) {
        return List.of();
    }

    /** The job's next attempt begins. */
    default void forgetLastLines() {}

    /** So far, if the ranks' output passes through us as they write it. */
    default OptionalLong bytesPassed() {
        return OptionalLong.empty();
    }

    /** When the ranks have gone: writes what they left, and then runs {@code done}. */
    default void drain(Runnable done) {
        done.run();
    }

    /** The last call. {@code done} runs when our own messages are out. */
    default void stop(Runnable done) {
        done.run();
    }
}
