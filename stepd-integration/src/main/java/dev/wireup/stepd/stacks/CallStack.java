package dev.wireup.stepd.stacks;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One thread's calls, the innermost first.
 *
 * @param frames of machine code
 * @param python the Python functions that those run, if any
 */
record CallStack(List<StackFrame> frames, List<StackFrame> python) {
    private static final int MAX_FOLDED_FRAMES = 40;

    /** The outermost, since one MPI function may call another. Empty outside MPI. */
    String mpiCall() {
        for (int index = mpiEntry(); index >= 0; index--) {
            String call = frames.get(index).mpiCall();
            if (!call.isEmpty()) {
                return call;
            }
        }
        return mpiEntry() < 0 ? "" : "an MPI call";
    }

    /** Code that has debug information, or is the program's own file, is likelier the user's than a library's. */
    Optional<StackFrame> usersFrame(String executable) {
        List<StackFrame> candidates =
                outsideMpi().stream().filter(frame -> !frame.isInRuntime()).toList();
        return candidates.stream()
                .filter(frame -> !frame.source().isEmpty() || frame.library().equals(executable))
                .findFirst()
                .or(() -> candidates.stream().findFirst())
                .or(() -> python.stream().findFirst());
    }

    boolean isPython() {
        return frames.stream().anyMatch(StackFrame::isInPython);
    }

    /** mpi4py finalizes when no Python function runs any more. */
    boolean isPythonsExit() {
        return isPython()
                && python.isEmpty()
                && mpiCall().equals(Place.FINALIZE)
                && frames.stream().noneMatch(frame -> frame.function().startsWith("_PyEval_EvalFrame"));
    }

    /** Whether the thread has called other things since. The innermost line does not count outside MPI. */
    boolean differsFrom(CallStack earlier) {
        boolean comparable = python.isEmpty() == earlier.python.isEmpty();
        return comparable
                ? !path().equals(earlier.path())
                : new CallStack(frames, List.of()).differsFrom(new CallStack(earlier.frames, List.of()));
    }

    /** Without the MPI library's inner frames, Python's own, and what runs before {@code main}. */
    List<String> folded() {
        if (isPythonsExit()) {
            return List.of(Place.FINALIZE, Place.PYTHON_EXIT);
        }
        var lines = new ArrayList<String>(mpiEntry() < 0 ? List.of() : List.of(mpiCall()));
        var outer = new ArrayList<>(outsideMpi());
        if (outer.stream().anyMatch(frame -> !frame.isInRuntime())) {
            while (outer.get(outer.size() - 1).isInRuntime()) {
                outer.remove(outer.size() - 1);
            }
        }
        outer.stream().limit(MAX_FOLDED_FRAMES).forEach(frame -> lines.add(frame.describe()));
        return lines;
    }

    List<String> full() {
        var lines = new ArrayList<String>();
        frames.forEach(frame -> lines.add(frame.describe()));
        python.forEach(frame -> lines.add("Python: " + frame.describe()));
        return lines;
    }

    private List<String> path() {
        var path = new ArrayList<>(List.of(mpiCall()));
        for (StackFrame frame : outsideMpi()) {
            if (!frame.isInRuntime()) {
                path.add(path.size() == 1 && mpiEntry() < 0 ? frame.function() : frame.describe());
            }
        }
        return path;
    }

    private List<StackFrame> outsideMpi() {
        Stream<StackFrame> outer = frames.stream().skip(mpiEntry() + 1);
        return python.isEmpty()
                ? outer.toList()
                : Stream.concat(outer.takeWhile(frame -> !frame.isInPython()), python.stream())
                        .toList();
    }

    /** The index of the outermost frame in MPI, or -1. */
    private int mpiEntry() {
        int index = frames.size() - 1;
        while (index >= 0 && !frames.get(index).isInMpi()) {
            index--;
        }
        return index;
    }
}
