package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.program.Section;
import dev.wireup.launcher.cli.program.Variables;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Workers;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** What a job's programs say about their placement, through their files and their own variables. */
public final class ProgramFacts {
    /** A config file may name thousands, and each costs a look at its file. */
    private static final int MOST_EXAMINED = 8;

    private ProgramFacts() {}

    /** That of the first program which shows one. A file system that hangs holds it up no longer than the timeout. */
    public static LinkedMpi libraryOf(
            List<Section> sections, Variables global, Context context, String prefix, Duration timeout) {
        if (timeout.isZero()) {
            return libraryOf(sections, global, context, prefix);
        }
        return CompletableFuture.supplyAsync(() -> libraryOf(sections, global, context, prefix), Workers::start)
                .completeOnTimeout(LinkedMpi.UNKNOWN, timeout.plusSeconds(1).toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private static LinkedMpi libraryOf(List<Section> sections, Variables global, Context context, String prefix) {
        for (Section section : sections.subList(0, Math.min(MOST_EXAMINED, sections.size()))) {
            LaunchSpec.Program program = section.toProgram(global, context.environment(), prefix);
            LinkedMpi library = LinkedMpi.of(
                    program.file(context.directory(), context.environment()),
                    program.assigned().containsKey("LD_LIBRARY_PATH") ? program.assigned() : context.environment());
            if (library.kind() != LinkedMpi.Kind.UNKNOWN) {
                return library;
            }
        }
        return LinkedMpi.UNKNOWN;
    }

    /** Each different {@code OMP_NUM_THREADS}, which is empty where it is not set. */
    public static Set<String> threadsOf(List<Section> sections, Variables global, Map<String, String> caller) {
        var values = new HashSet<String>();
        for (Section section : sections) {
            values.add(section.variables()
                    .assigned(global)
                    .getOrDefault("OMP_NUM_THREADS", caller.getOrDefault("OMP_NUM_THREADS", "")));
        }
        return values;
    }

    /** The variables that options set for the job, with those that Intel's launcher heeds in {@code -env} too. */
    public static Map<String, String> assignedIn(List<Section> sections, Variables global) throws UsageException {
        var own = new HashMap<String, String>();
        for (Section section : sections) {
            for (Map.Entry<String, String> each : section.variables().assigned().entrySet()) {
                String name = each.getKey();
                boolean heeded = name.equals(Parameter.PER_HOST) || name.startsWith("I_MPI_PIN");
                if (heeded && !own.computeIfAbsent(name, key -> each.getValue()).equals(each.getValue())) {
                    throw UsageException.unsupported(
                            "a different " + ByteStrings.readable(name) + " for each program",
                            "give one for the whole job");
                }
            }
        }
        var all = new HashMap<>(global.assigned());
        all.putAll(own);
        return all;
    }
}
