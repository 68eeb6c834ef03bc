package dev.wireup.agent.step;

/** How a process ended: by a signal if that is not 0, and otherwise with the code. */
public record Exit(int code, int signal) {
    private static final String SIGNALS = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT"
            + " CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

    /** As a shell reports it. */
    public int status() {
        return signal == 0 ? code : 128 + signal;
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
