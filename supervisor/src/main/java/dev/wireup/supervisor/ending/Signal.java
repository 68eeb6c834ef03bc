package dev.wireup.supervisor.ending;

import java.util.Arrays;
import java.util.Optional;

/** The signals that a daemon deals in. */
public enum Signal {
    HUP(1),
    INT(2),
    QUIT(3),
    KILL(9),
    USR1(10),
    USR2(12),
    PIPE(13),
    TERM(15),
    CONT(18),
    STOP(19),
    TSTP(20),
    ABRT(6),
    ALRM(14),
    URG(23),
    XCPU(24),
    XFSZ(25),
    VTALRM(26),
    PROF(27),
    WINCH(28),
    PWR(30),
    SYS(31);

    private final int number;

    Signal(int number) {
        this.number = number;
    }

    public static Optional<Signal> of(int number) {
        return Arrays.stream(values()).filter(each -> each.number == number).findFirst();
    }

    public int number() {
        return number;
    }

    /** Whether a user who sends this to the launcher means the job to end. */
    public boolean endsJob() {
        return this == HUP || this == INT || this == QUIT || this == TERM;
    }

    /** What a shell reports for a process that this signal ended. */
    public int exitStatus() {
        return 128 + number;
    }
}
