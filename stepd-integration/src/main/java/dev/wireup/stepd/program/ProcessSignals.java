package dev.wireup.stepd.program;

import dev.wireup.pmix.library.Native;

/** The signals that Java has no call for. */
public final class ProcessSignals {
    private static final int CONT = 18;
    private static final int STOP = 19;

    private ProcessSignals() {}

    public static void stop(long pid) {
        send(pid, STOP);
    }

    public static void resume(long pid) {
        send(pid, CONT);
    }

    public static void send(long pid, int signal) {
        Native.callLibc("kill", pid, signal);
    }
}
