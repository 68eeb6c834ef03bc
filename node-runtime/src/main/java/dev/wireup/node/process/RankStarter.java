package dev.wireup.node.process;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.node.posix.SystemError;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Tells a new process what rank to become, and hears why it could not. One thread only. */
public final class RankStarter implements AutoCloseable {
    public static final int NO_LIFELINE = -1;

    private static final int REPORT_BYTES = 3 * Integer.BYTES;

    // The steps that rank.c reports on.
    private static final int FAILED_EXEC = 0;
    private static final int FAILED_INTERPRETER = 1;
    private static final int FAILED_DIRECTORY = 2;

    private final Parent parent;
    private final Setup setup;
    private final Descriptors.Ends reports;
    private final String opening;
    private final Map<Integer, Report> reported = new HashMap<>();

    /**
     * The user's shell, as far as the parent does not resemble it.
     *
     * @param directory a descriptor of its working directory, or negative if that is the parent's too
     * @param limits by {@code RLIMIT_} number
     * @param cpus the CPU set of a rank that is not bound, or empty for the parent's
     */
    public record Setup(
            int directory,
            int umask,
            Map<Integer, ResourceLimits.Limit> limits,
            List<Integer> cpus,
            OptionalInt nice) {}

    private record Report(int step, int errno) {}

    public RankStarter(Parent parent, Setup setup) throws SystemError {
        this.parent = parent;
        this.setup = setup;
        reports = Descriptors.pipe();
        Descriptors.setNonBlocking(reports.reading());
        Descriptors.setNonBlocking(reports.writing());
        opening = openingInstructions();
    }

    /** Returns the pid. If the program cannot start, the process exits, and see {@link #whyNot}. */
    public int start(RankCommand command) throws IOException {
        return start(command, NO_LIFELINE, false, Recording.Hold.NOWHERE);
    }

    /**
     * The same. The process keeps the descriptor {@code lifeline} open until it has become the program, or exited.
     *
     * @param measured whether its peak memory is wanted
     */
    public int start(RankCommand command, int lifeline, boolean measured, Recording.Hold hold) throws IOException {
        var descriptors = new HashSet<>(command.descriptors().values());
        descriptors.add(reports.writing());
        if (setup.directory() >= 0) {
            descriptors.add(setup.directory());
        }
        var text = new StringBuilder(opening);
        if (lifeline != NO_LIFELINE) {
            descriptors.add(lifeline);
            add(text, 'w', Integer.toString(lifeline));
        }
        if (hold != Recording.Hold.NOWHERE) {
            add(text, 'h', "");
        }
        if (hold == Recording.Hold.ON_EXEC) {
            add(text, 's', "");
        }
        String instructions = instructionsFor(command, text);
        return measured ? parent.startMeasured(instructions, descriptors) : parent.start(instructions, descriptors);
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

    @Override
    public void close() {
        Descriptors.close(reports.reading());
        Descriptors.close(reports.writing());
    }

    /** The letters are explained in rank.h. */
    private String openingInstructions() {
        var text = new StringBuilder();
        add(text, 'r', Integer.toString(reports.writing()));
        // Lets "wireup stacks" work where Yama allows only ancestors to trace.
        add(text, 't', Integer.toString(Libc.GETPID.call()));
        add(text, 'u', Integer.toString(setup.umask()));
        if (setup.directory() >= 0) {
            add(text, 'b', Integer.toString(setup.directory()));
        }
        if (setup.nice().isPresent()) {
            add(text, 'n', Integer.toString(setup.nice().getAsInt()));
        }
        for (Map.Entry<Integer, ResourceLimits.Limit> each : setup.limits().entrySet()) {
            // The C library reads a negative number as the unsigned one that it stands for.
            ResourceLimits.Limit limit = each.getValue();
            add(text, 'l', each.getKey() + " " + limit.soft() + " " + limit.hard());
        }
        return text.toString();
    }

    private String instructionsFor(RankCommand command, StringBuilder text) {
        for (Map.Entry<String, String> variable : command.environment().entrySet()) {
            add(text, 'e', variable.getKey() + "=" + variable.getValue());
        }
        if (!command.directory().isEmpty()) {
            add(text, 'd', command.directory());
        }
        for (int descriptor : command.inherited()) {
            add(text, 'k', Integer.toString(descriptor));
        }
        for (Map.Entry<Integer, Integer> descriptor : command.descriptors().entrySet()) {
            add(text, 'f', descriptor.getKey() + " " + descriptor.getValue());
        }
        for (int cpu : command.cpus().isEmpty() ? setup.cpus() : command.cpus()) {
            add(text, 'c', Integer.toString(cpu));
        }
        if (command.memory().mode() != Memory.Mode.INHERITED) {
            add(text, 'm', Integer.toString(command.memory().mode().number()));
            command.memory().nodes().toBits().stream().forEach(node -> add(text, 'q', Integer.toString(node)));
        }
        for (String argument : command.arguments()) {
            add(text, 'a', argument);
        }
        for (String file : SearchPath.candidates(command.arguments().get(0), command.searchPath())) {
            add(text, 'p', file);
        }
        add(text, 'x', "");
        return text.toString();
    }

    private static void add(StringBuilder text, char letter, String operand) {
        text.append(letter).append(operand).append('\0');
    }
}
