package dev.wireup.stepd;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;

/**
 * A rank's wish for one more step. The embedder starts that from {@link #stepSpec} like any other, and accepts once it
 * has been launched. Any thread may call it, and only the first answer counts.
 */
public final class SpawnRequest {
    private static final int MAX_REASON_CHARS = 100;

    private final int parentRank;
    private final List<Program> programs;
    private final StepSpec stepSpec;
    private final BiConsumer<Boolean, String> answer;
    private final AtomicBoolean answered = new AtomicBoolean();

    /**
     * One program of the new step. Its strings have a char for each byte that the rank sent.
     *
     * @param ranks how many ranks run it
     * @param command the program and its arguments
     * @param info the pairs of its {@code MPI_Info}, such as {@code wdir} and {@code host}; a PMIx client's
     * variables come as {@code env:NAME}
     */
    public record Program(int ranks, List<String> command, Map<String, String> info) {}

    SpawnRequest(int parentRank, List<Program> programs, StepSpec stepSpec, BiConsumer<Boolean, String> answer) {
        this.parentRank = parentRank;
        this.programs = programs;
        this.stepSpec = stepSpec;
        this.answer = answer;
    }

    /** The rank that asked, in its own step. */
    public int parentRank() {
        return parentRank;
    }

    /** In the order of their ranks. A program's index is its {@code MPI_APPNUM}. */
    public List<Program> programs() {
        return programs;
    }

    /** The parent's settings, with the child's size. The child shares the parent's root, thread and names. */
    public StepSpec stepSpec() {
        return stepSpec;
    }

    /** Lets the rank go on. {@code child} was started from {@link #stepSpec}. */
    public void accept(ClientStep child) {
        answer(true, child.name());
    }

    /** The rank gets the reason as one short word, which MPI libraries do not show. Tell the user yourself. */
    public void refuse(String reason) {
        String word = reason.replaceAll("\\W+", "_");
        answer(false, word.isEmpty() ? "refused" : word.substring(0, Math.min(word.length(), MAX_REASON_CHARS)));
    }

    private void answer(boolean granted, String text) {
        if (!answered.getAndSet(true)) {
            answer.accept(granted, text);
        }
    }
}
