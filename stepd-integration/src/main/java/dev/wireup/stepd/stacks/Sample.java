package dev.wireup.stepd.stacks;

import java.util.List;

/**
 * One look at one process.
 *
 * @param stack whose frames may have no names yet
 * @param lack why the stack is missing, or its Python part; or empty
 */
record Sample(long pid, MemoryMap map, ThreadState state, CallStack stack, String lack) {
    Sample with(List<StackFrame> named, String lackOfNames) {
        return new Sample(pid, map, state, new CallStack(named, stack.python()), lack.isEmpty() ? lackOfNames : lack);
    }
}
