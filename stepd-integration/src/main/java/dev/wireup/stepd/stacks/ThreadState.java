package dev.wireup.stepd.stacks;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.ProcFiles;
import java.util.List;
import java.util.stream.Stream;

/** What the kernel says that a thread does. It needs no tool. */
record ThreadState(Place.Activity activity, String detail) {
    /** Something else may be at work in the same process. */
    static final ThreadState ON_A_LOCK = new ThreadState(Place.Activity.BLOCKED, "on a lock or another thread");
    /** A timed wait that a signal or an earlier look has interrupted. The kernel no longer says which. */
    static final ThreadState RESUMED = new ThreadState(Place.Activity.BLOCKED, "in a timed wait");

    static final ThreadState ASLEEP = new ThreadState(Place.Activity.ASLEEP, "");
    private static final String TRACED = "by a debugger";
    private static final String IN_KERNEL = "in the kernel";

    /** System calls, by their numbers on x86-64 and on the architectures that have Linux's generic table. */
    private enum Wait {
        READ("0 17 19 45 47", "63 65 67 207 212"),
        WRITE("1 18 20 44 46 74 75", "64 66 68 82 83 206 211"),
        LOCK_FILE("72 73", "25 32"),
        OPEN("2 257", "56"),
        SLEEP("34 35 130 230", "101 115 133"),
        SELECT("23 270", "72"),
        POLL("7 43 232 271 281 288", "22 73 202 242"),
        CHILD("61 247", "95 260"),
        FUTEX("202", "98"),
        RESTART("219", "128"),
        OTHER("", "");

        private final String numbers;

        Wait(String onX86, String elsewhere) {
            numbers = " " + (System.getProperty("os.arch").equals("amd64") ? onX86 : elsewhere) + " ";
        }

        static Wait of(String number) {
            return Stream.of(values())
                    .filter(wait -> !number.isEmpty() && wait.numbers.contains(" " + number + " "))
                    .findFirst()
                    .orElse(OTHER);
        }
    }

    static ThreadState of(long thread) {
        // The call's number and its arguments, or "running".
        String[] call = ProcFiles.read(thread, "syscall").strip().split(" ", -1);
        char state = ProcFiles.stateOf(thread);
        return switch (state) {
            case 'X', 'Z' -> new ThreadState(Place.Activity.EXITED, "");
            case 'T' -> new ThreadState(Place.Activity.STOPPED, "");
            case 't' -> new ThreadState(Place.Activity.STOPPED, TRACED);
            case 'R' -> new ThreadState(Place.Activity.COMPUTING, "");
            case 'D' -> blocked((waitIn(thread, call).detail + " " + IN_KERNEL).strip());
            default -> waitIn(thread, call);
        };
    }

    /** A tool would wait for as long as the kernel does, and a process has only one debugger. */
    boolean canBeTraced() {
        return activity != Place.Activity.EXITED && !detail.equals(TRACED) && !detail.endsWith(IN_KERNEL);
    }

    private static ThreadState waitIn(long thread, String[] call) {
        return switch (Wait.of(call[0])) {
            case READ -> blocked("reading " + fileOf(thread, call[1]));
            case WRITE -> blocked("writing to " + fileOf(thread, call[1]));
            case LOCK_FILE -> blocked("locking " + fileOf(thread, call[1]));
            case OPEN -> blocked("opening a file");
            case SLEEP -> ASLEEP;
            case SELECT -> call[1].equals("0x0") ? ASLEEP : blocked("waiting for input");
            case POLL -> blocked("waiting for input");
            case CHILD -> blocked("waiting for a child process");
            case FUTEX -> ON_A_LOCK;
            case RESTART -> resumed(call[1], call[2]);
            case OTHER -> blocked("");
        };
    }

    /** The call keeps its arguments. A sleep's first is a clock's number, and a futex's second is a way to wait. */
    static ThreadState resumed(String first, String second) {
        if (first.matches("0x\\p{XDigit}")) {
            return ASLEEP;
        }
        return second.matches("0x(80|89|109|189)") ? ON_A_LOCK : RESUMED;
    }

    private static ThreadState blocked(String detail) {
        return new ThreadState(Place.Activity.BLOCKED, detail);
    }

    /** Without the numbers of pipes and sockets, which would keep equal ranks apart. */
    private static String fileOf(long thread, String argument) {
        int descriptor = (int) Long.parseUnsignedLong(argument.substring("0x".length()), 16);
        String target = ProcFiles.linkOf(thread, "fd/" + descriptor);
        if (descriptor <= 2) {
            return List.of("stdin", "stdout", "stderr").get(Math.max(0, descriptor));
        } else if (target.startsWith("/")) {
            return ByteStrings.readable(target);
        }
        return target.startsWith("pipe:") ? "a pipe" : target.startsWith("socket:") ? "a socket" : "a descriptor";
    }
}
