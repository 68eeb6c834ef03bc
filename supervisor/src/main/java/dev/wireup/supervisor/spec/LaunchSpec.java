package dev.wireup.supervisor.spec;

import dev.wireup.stepd.files.BytePaths;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What every node must know to start and end its ranks.
 *
 * @param environment all of the caller's variables
 * @param stdinRanks those that each read all of our standard input
 */
public record LaunchSpec(
        List<Program> programs,
        Map<String, String> environment,
        RangeSet stdinRanks,
        Binding binding,
        RankOptions options,
        Duration grace,
        Staging staging) {
    /** Where Open MPI reads {@code -memory-alloc-kinds}. A node passes it on to MPICH, which asks for a key. */
    public static final String MEMORY_KINDS_VARIABLE = "OMPI_MCA_mpi_memory_alloc_kinds";

    /** The host as the user named it. A rank gets it unless its program withholds it by name. */
    public static final String HOST_NAME_VARIABLE = "PMI_HOSTNAME";

    /** What {@code --pmi} chooses. */
    public enum Protocol {
        AUTO,
        PMI,
        PMIX,
        LIBPMI
    }

    /** What {@code --stream-buffering} chooses for the ranks' stdout. */
    public enum Buffering {
        AUTO,
        NONE,
        LINE,
        FULL
    }

    /** How the ranks reach us. With {@code tools}, PMIx's own tools may too. */
    public record RankOptions(
            Protocol protocol, boolean pmiPort, boolean tools, Recording recording, Buffering buffering) {}

    /**
     * One of the job's programs.
     *
     * @param directory empty for the caller's
     * @param path folders to find the program in, before those of PATH; or empty
     * @param passed the names of the caller's variables that it gets, if not all
     * @param assigned the variables that options set
     * @param pset the name of its ranks as a process set, or empty
     * @param withheld the caller's variables that it does not get, each a name, or a start of names and {@code *}
     */
    public record Program(
            int ranks,
            List<String> arguments,
            String directory,
            String path,
            Optional<Set<String>> passed,
            Map<String, String> assigned,
            String pset,
            List<String> withheld) {
        public Program(
                int ranks,
                List<String> arguments,
                String directory,
                String path,
                Optional<Set<String>> passed,
                Map<String, String> assigned,
                String pset) {
            this(ranks, arguments, directory, path, passed, assigned, pset, List.of());
        }

        /** The same program with so many ranks, which are told the number of the attempt. */
        public Program restarted(int count, int attempt) {
            var variables = new LinkedHashMap<>(assigned);
            variables.put(Recovery.COUNT_VARIABLE, Integer.toString(attempt));
            return new Program(count, arguments, directory, path, passed, variables, pset, withheld);
        }

        public Program withVariables(Map<String, String> nowAssigned, List<String> nowWithheld) {
            return new Program(ranks, arguments, directory, path, passed, nowAssigned, pset, nowWithheld);
        }

        public Program relocated(String file, String nowDirectory) {
            var command = new ArrayList<>(arguments);
            command.set(0, file);
            return new Program(ranks, command, nowDirectory, path, passed, assigned, pset, withheld);
        }

        /** Whether it gets this one of the caller's variables. */
        public boolean inherits(String name) {
            for (String pattern : withheld) {
                if (pattern.endsWith("*")
                        ? name.startsWith(pattern.substring(0, pattern.length() - 1))
                        : name.equals(pattern)) {
                    return false;
                }
            }
            return passed.isEmpty() || passed.get().contains(name);
        }

        /** Where it starts, if the caller's directory has this path. */
        public String directoryFrom(String callers) {
            return BytePaths.resolve(callers, directory);
        }

        /** Where it is looked for, if the caller has these variables. */
        public String searchPath(Map<String, String> callers) {
            String usual = SearchPath.of(assigned, callers);
            return path.isEmpty() ? usual : path + ":" + usual;
        }

        /** Reads its file, for a caller with this directory and these variables. */
        public ProgramFile file(String callersDirectory, Map<String, String> callers) {
            return ProgramFile.of(directoryFrom(callersDirectory), arguments, searchPath(callers));
        }
    }

    public int size() {
        int size = 0;
        for (Program program : programs) {
            size += program.ranks();
        }
        return size;
    }

    /** The index of each of these ranks' programs. */
    public List<Integer> appnumsOf(RangeSet ranks) {
        return appnumsOf(programs, ranks);
    }

    public static List<Integer> appnumsOf(List<Program> programs, RangeSet ranks) {
        var appnums = new ArrayList<Integer>();
        int appnum = -1;
        int end = 0;
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            while (rank >= end) {
                end += programs.get(++appnum).ranks();
            }
            appnums.add(appnum);
        }
        return appnums;
    }

    /** A copy that the caller may change. */
    public Map<String, String> inheritedBy(Program program) {
        var inherited = new LinkedHashMap<>(environment);
        if (program.passed().isPresent() || !program.withheld().isEmpty()) {
            inherited.keySet().removeIf(name -> !program.inherits(name));
        }
        return inherited;
    }

    /** The variables of each of these ranks' programs, with those of the caller's that are not passed on. */
    public List<Map<String, String>> environmentsOf(RangeSet ranks) {
        var byAppnum = new HashMap<Integer, Map<String, String>>();
        return appnumsOf(ranks).stream()
                .map(appnum -> byAppnum.computeIfAbsent(appnum, key -> {
                    var variables = new HashMap<>(environment);
                    variables.putAll(programs.get(appnum).assigned());
                    return variables;
                }))
                .toList();
    }

    /** Where the program is looked for. */
    public String searchPathOf(Program program) {
        return program.searchPath(environment);
    }

    /** For a spawned step, none of whose ranks reads stdin. */
    public LaunchSpec ofChildren(List<Program> children, Optional<Binding> own) {
        return new LaunchSpec(children, environment, RangeSet.EMPTY, binding.ofChildren(own), options, grace, staging);
    }

    /** Only the first attempt reads stdin. */
    public LaunchSpec ofRestart(List<Program> again) {
        return new LaunchSpec(again, environment, RangeSet.EMPTY, binding, options, grace, staging);
    }

    public LaunchSpec withEnvironment(Map<String, String> changed) {
        return new LaunchSpec(programs, changed, stdinRanks, binding, options, grace, staging);
    }

    public LaunchSpec withPrograms(List<Program> changed) {
        return new LaunchSpec(changed, environment, stdinRanks, binding, options, grace, staging);
    }
}
