package dev.wireup.agent.step;

/** How a process ended: by a signal if that is not 0, and otherwise with the code. */
public record Exit(int code, int signal) {
    private static final String SIGNALS = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT"
            + " CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

    private static final int SHELLS_SIGNAL_BASE = 128;

    /** From what {@code waitpid} stores for a process that has ended. */
    public static Exit ofWaitStatus(int status) {
        int signal = status & 0x7F;
        return new Exit(signal == 0 ? status >> Byte.SIZE & 0xFF : 0, signal);
    }

    /** A shell passes its command's signal on in its own status. This is that signal, or 0. */
    public static int signalIn(int status) {
        return Math.max(0, status - SHELLS_SIGNAL_BASE);
    }

    /** As a shell reports it. */
    public int status() {
        return signal == 0 ? code : SHELLS_SIGNAL_BASE + signal;
    }

    /** Continues "rank N on HOST ...". */
    public String describe() {
        if (signal == 0) {
            return "exited with status " + code;
        }
        String[] names = SIGNALS.split(" ", -1);
        return "was killed by signal " + signal + (signal <= names.length ? " (SIG" + names[signal - 1] + ")" : "");
    }
}
