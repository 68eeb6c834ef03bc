package dev.wireup.stepd.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.Libc;
import dev.wireup.stepd.posix.SystemError;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Starts ranks through {@code wireup-exec}, which undoes what the JVM changed and then becomes the rank. Its
 * instructions go down a pipe, so that the user's variables, such as LD_PRELOAD, do not act on it.
 *
 * <p>One thread only, and one that outlives the ranks: the kernel kills them when their parent thread ends.
 */
public final class RankStarter {
    private static final String HELPER = "wireup-exec";
    private static final int POSIX_SPAWN_SETPGROUP = 2;
    private static final int ATTRIBUTES_BYTES = 512;
    private static final int REPORT_BYTES = 3 * Integer.BYTES;

    // The steps that wireup-exec.c reports on.
    private static final int FAILED_EXEC = 0;
    private static final int FAILED_INTERPRETER = 1;
    private static final int FAILED_DIRECTORY = 2;

    private final ByteBuffer helper;
    private final Origin origin;
    private final ByteBuffer attributes = ByteBuffer.allocateDirect(ATTRIBUTES_BYTES);
    private final ByteBuffer arguments = ByteBuffer.allocateDirect(64).order(ByteOrder.nativeOrder());
    private final Descriptors.Ends reports;
    private final Map<Integer, Report> reported = new HashMap<>();

    /**
     * The user's shell, as far as the JVM no longer resembles it.
     *
     * @param directory a descriptor of its working directory, or negative if that is ours too
     * @param softLimits by {@code RLIMIT_} number, those that differ from ours
     */
    public record Origin(int directory, Map<Integer, Long> softLimits) {}

    private record Report(int step, int errno) {}

    /** {@code helperFolder}, a byte string, holds {@code wireup-exec}. */
    public RankStarter(String helperFolder, Origin origin) throws SystemError {
        helper = Descriptors.cString(helperFolder + "/" + HELPER);
        this.origin = origin;
        // Each rank leads a process group from its first instant, so that no signal can miss it.
        Libc.POSIX_SPAWNATTR_INIT.call(attributes);
        Libc.POSIX_SPAWNATTR_SETFLAGS.call(attributes, POSIX_SPAWN_SETPGROUP);
        reports = Descriptors.pipe();
        Descriptors.setNonBlocking(reports.reading());
        Descriptors.setNonBlocking(reports.writing());
        Descriptors.setInheritable(reports.writing());
    }

    /** Returns the pid without waiting for the program to start. If it cannot, it exits, and see {@link #whyNot}. */
    public int start(RankCommand command) throws SystemError {
        return start(command, Duration.ZERO);
    }

    /** The same, but it waits so long for the program to start or fail, after which {@link #whyNot} knows. */
    public int start(RankCommand command, Duration patience) throws SystemError {
        for (int descriptor : command.descriptors().values()) {
            Descriptors.setInheritable(descriptor);
        }
        Descriptors.Ends instructions = Descriptors.pipe();
        try {
            int pid = spawn(instructions.reading());
            Descriptors.write(instructions.writing(), ByteBuffer.wrap(instructionsFor(command)));
            if (!patience.isZero()) {
                Descriptors.awaitNoReader(instructions.writing(), patience);
            }
            return pid;
        } finally {
            Descriptors.close(instructions.writing());
        }
    }

    /** After a rank has exited: why its program never started, if so. Continues "rank N on HOST ...". */
    public Optional<String> whyNot(int pid, String program, String directory) {
        ByteBuffer record = Descriptors.struct(REPORT_BYTES);
        while (Libc.READ.call(reports.reading(), record, REPORT_BYTES) == REPORT_BYTES) {
            reported.put(record.getInt(0), new Report(record.getInt(4), record.getInt(8)));
        }
        Report report = reported.remove(pid);
        if (report == null) {
            return Optional.empty();
        }
        String reason = Libc.describe(report.errno());
        String start = "cannot start " + ByteStrings.readable(program) + ": ";
        return Optional.of(
                switch (report.step()) {
                    case FAILED_EXEC -> start + reason;
                    case FAILED_INTERPRETER -> start + "the interpreter that it names is missing";
                    case FAILED_DIRECTORY -> "cannot change to " + ByteStrings.readable(directory) + ": " + reason;
                    default -> start + "its process could not be set up: " + reason;
                });
    }

    private int spawn(int instructions) throws SystemError {
        try {
            Descriptors.setInheritable(instructions);
            ByteBuffer pid = Descriptors.struct(Integer.BYTES);
            // Two pointers and a null one, and then the two strings.
            long strings = Libc.addressOf(arguments.clear()) + 3 * Long.BYTES;
            arguments.putLong(strings).putLong(strings + HELPER.length() + 1).putLong(0);
            arguments.put(Descriptors.cString(HELPER + '\0' + instructions)).clear();
            int errno = Libc.POSIX_SPAWN.call(pid, helper, 0, attributes, arguments, 0);
            if (errno != 0) {
                throw new SystemError(errno);
            }
            return pid.getInt(0);
        } finally {
            Descriptors.close(instructions);
        }
    }

    /** The letters are explained in wireup-exec.c, which obeys them in order. */
    private byte[] instructionsFor(RankCommand command) {
        var text = new StringBuilder();
        add(text, 'r', Integer.toString(reports.writing()));
        if (origin.directory() >= 0) {
            add(text, 'b', Integer.toString(origin.directory()));
        }
        for (Map.Entry<String, String> variable : command.environment().entrySet()) {
            add(text, 'e', variable.getKey() + "=" + variable.getValue());
        }
        if (!command.directory().isEmpty()) {
            add(text, 'd', command.directory());
        }
        for (Map.Entry<Integer, Integer> descriptor : command.descriptors().entrySet()) {
            add(text, 'f', descriptor.getKey() + " " + descriptor.getValue());
        }
        for (Map.Entry<Integer, Long> limit : origin.softLimits().entrySet()) {
            add(text, 'l', limit.getKey() + " " + Long.toUnsignedString(limit.getValue()));
        }
        for (int cpu : command.cpus()) {
            add(text, 'c', Integer.toString(cpu));
        }
        for (String argument : command.arguments()) {
            add(text, 'a', argument);
        }
        for (String file : command.candidates()) {
            add(text, 'p', file);
        }
        add(text, 'x', "");
        return text.toString().getBytes(ISO_8859_1);
    }

    private static void add(StringBuilder text, char letter, String operand) {
        text.append(letter).append(operand).append('\0');
    }
}
