package dev.wireup.stepd.stacks;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One call on a stack.
 *
 * @param function empty if it has no symbol
 * @param source as in "/src/solver.c:88", or empty without debug information
 * @param library the path of the file that holds its code, or empty for a Python function
 * @param offset of the address in that file
 */
record StackFrame(String function, String source, String library, long offset) {
    /** The offset follows. */
    static final String UNNAMED = "0x";

    private static final int MAX_NAME_CHARS = 120;
    /** A procedure of a module, as gfortran spells it. */
    private static final Pattern IN_FORTRAN_MODULE = Pattern.compile("^__(\\w+)_MOD_");

    private static final Pattern MPI_LIBRARY = Pattern.compile("/(libmpi|liboshmem|mpi4py/MPI\\.)[^/]*\\.so[^/]*$");
    private static final Pattern MPI_FUNCTION = Pattern.compile("P?MPI(X?_[A-Z]\\w*)");
    /** Fortran's bindings, and what is left on the stack of a function that ends by jumping to another. */
    private static final Pattern INNER_FUNCTION = Pattern.compile("(?:p?mpi|ompi_mpi|internal)_(\\w+?)(?:_f08\\w*|_*)");

    private static final Pattern PYTHON = Pattern.compile("/(lib)?python[\\d.]*(\\.so[^/]*)?$|/lib-dynload/");
    private static final Pattern RUNTIME = Pattern.compile(
            "/(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+|gfortran|[gi]?omp5?|ifcore|ffi)[-.])[^/]*$|^\\[");
    private static final Pattern RUNTIME_SOURCE = Pattern.compile("^/usr/include/|/include/c\\+\\+/|/lib/python\\d|^<");

    boolean isInMpi() {
        return MPI_LIBRARY.matcher(library).find()
                || MPI_FUNCTION.matcher(function).matches();
    }

    /** The function of the MPI standard that this one stands for, or empty. */
    String mpiCall() {
        Matcher plain = MPI_FUNCTION.matcher(function);
        Matcher inner = INNER_FUNCTION.matcher(function);
        if (plain.matches()) {
            return "MPI" + plain.group(1);
        } else if (isInMpi() && inner.matches()) {
            String name = inner.group(1);
            return "MPI_" + name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
        }
        return "";
    }

    boolean isInPython() {
        return PYTHON.matcher(library).find();
    }

    /** Whether it belongs to a language's runtime or standard library, and so says little to the user. */
    boolean isInRuntime() {
        return isInPython()
                || RUNTIME.matcher(library).find()
                || RUNTIME_SOURCE.matcher(source).find()
                || function.equals("_start");
    }

    String name() {
        return function.isEmpty()
                ? UNNAMED + Long.toHexString(offset)
                : ByteStrings.readable(IN_FORTRAN_MODULE.matcher(function).replaceFirst("$1::"), MAX_NAME_CHARS);
    }

    /** File and line, or else the library; without their folders. */
    String where() {
        return ByteStrings.readable(BytePaths.fileName(source.isEmpty() ? library : source));
    }

    String describe() {
        return where().isEmpty() ? name() : name() + " (" + where() + ")";
    }
}
