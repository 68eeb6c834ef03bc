package dev.wireup.stepd.stacks;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/**
 * What a rank was seen doing. Each text is empty where it is not known.
 *
 * @param call the MPI function that it is in
 * @param function the innermost of the user's own code
 * @param source that function's file and line, or else its library
 * @param detail more words on the activity, as in "reading the pipe /tmp/in"
 * @param moving whether it was somewhere else a moment before
 * @param lack why less is known than could be
 */
public record Place(
        Activity activity, String call, String function, String source, String detail, boolean moving, String lack) {
    public static final String FINALIZE = "MPI_Finalize";
    /** In place of a function, for a call that Python makes once the script has ended. */
    public static final String PYTHON_EXIT = "Python's exit";

    /** The names, in lower case, are in the JSON of {@code wireup why}. */
    public enum Activity {
        NO_ANSWER,
        NOT_STARTED,
        EXITED,
        STOPPED,
        BLOCKED,
        ASLEEP,
        COMPUTING,
        IN_MPI
    }

    public static Place of(Activity activity, String detail) {
        return new Place(activity, "", "", "", detail, false, "");
    }

    /** Equal for ranks that belong on one line. Those that run are rarely caught on the same line of their source. */
    public Place key() {
        boolean runs = moving || activity == Activity.COMPUTING;
        // In a stripped file, an address stands for the function.
        boolean named = !function.startsWith(StackFrame.UNNAMED);
        return runs ? new Place(activity, call, named ? function : source, "", detail, moving, lack) : this;
    }

    public static Place read(PayloadReader in) {
        return new Place(
                in.choice(Activity.values()), in.text(), in.text(), in.text(), in.text(), in.flag(), in.text());
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        out.choice(activity).text(call).text(function).text(source);
        return out.text(detail).flag(moving).text(lack);
    }
}
