package dev.wireup.pmix.library;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.Closure;
import com.kenai.jffi.ClosureManager;
import com.kenai.jffi.HeapInvocationBuffer;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Library;
import com.kenai.jffi.Type;
import dev.wireup.pmix.message.Status;
import dev.wireup.tree.io.Jffi;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntFunction;

/** Calls to and from C. Integers and pointers travel alike on 64-bit Linux, and a function ignores spare arguments. */
public final class Native {
    private static final Library LIBC = Jffi.LIBC;
    private static final int ARGUMENTS = 10;
    private static final CallContext SIGNATURE = CallContext.getCallContext(
            Type.POINTER,
            Collections.nCopies(ARGUMENTS, Type.POINTER).toArray(new Type[0]),
            CallingConvention.DEFAULT,
            false);

    /** A closure that is collected while C still has it would hang the ranks. */
    private static final List<Closure.Handle> CLOSURES = new CopyOnWriteArrayList<>();

    private Native() {}

    static int call(long function, long... arguments) {
        return (int) callForAddress(function, arguments);
    }

    static long callForAddress(long function, long... arguments) {
        var call = new HeapInvocationBuffer(SIGNATURE);
        for (int index = 0; index < ARGUMENTS; index++) {
            call.putAddress(index < arguments.length ? arguments[index] : 0);
        }
        return Invoker.getInstance().invokeAddress(SIGNATURE, function, call);
    }

    public static int callLibc(String name, long... arguments) {
        return call(LIBC.getSymbolAddress(name), arguments);
    }

    /** Returns the descriptor, or -1. */
    public static int open(String path, int flags) {
        try (var arena = new Arena()) {
            return callLibc("open", arena.string(path), flags);
        }
    }

    /** An argument that C declares narrower than a pointer has noise in its upper bits. */
    static long closure(ToIntFunction<long[]> body) {
        Closure closure = buffer -> {
            long[] arguments = new long[ARGUMENTS];
            Arrays.setAll(arguments, buffer::getAddress);
            int result = Status.ERROR;
            try {
                result = body.applyAsInt(arguments);
            } finally {
                buffer.setAddressReturn(result);
            }
        };
        Closure.Handle handle = ClosureManager.getInstance().newClosure(closure, SIGNATURE);
        CLOSURES.add(handle);
        return handle.getAddress();
    }
}
