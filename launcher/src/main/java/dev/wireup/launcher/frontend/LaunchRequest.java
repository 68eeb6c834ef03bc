package dev.wireup.launcher.frontend;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.protocol.ByteStrings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** The fields that a front end sends, each a letter and an operand. request.c writes most of them. */
public final class LaunchRequest {
    private final List<String> arguments = new ArrayList<>();
    private final List<String> poolsOptions = new ArrayList<>();
    private final Map<String, String> environment = new LinkedHashMap<>();
    private final Set<Integer> descriptors = new HashSet<>();
    private final Map<Integer, ResourceLimits.Limit> limits = new HashMap<>();
    private final List<Integer> cpus = new ArrayList<>();
    private final Map<Character, String> singles = new HashMap<>();

    public LaunchRequest(List<String> fields) {
        for (String field : fields) {
            String operand = field.substring(1);
            switch (field.charAt(0)) {
                case 'a' -> arguments.add(operand);
                case 'd' -> poolsOptions.add(operand);
                case 'e' -> addVariable(operand);
                case 'f' -> descriptors.add(Integer.parseInt(operand));
                case 'l' -> addLimit(operand.split(" ", 3));
                case 'z' -> cpus.add(Integer.parseInt(operand));
                default -> singles.put(field.charAt(0), operand);
            }
        }
    }

    /** Of fields that may be another version's, and so may not parse. */
    public static Map<String, String> environmentIn(List<String> fields) {
        return new LaunchRequest(
                        fields.stream().filter(field -> field.startsWith("e")).toList())
                .environment;
    }

    /** {@code directory} and the streams are this JVM's descriptors for the caller's. */
    public Caller caller(int directory, Streams streams) {
        var lowered = new HashMap<>(limits);
        lowered.values().removeIf(limit -> limit.soft() == limit.hard());
        var resources = new ResourceLimits(limits, cpus, number('n'));
        return new Caller(
                ByteStrings.readable(text('h')),
                product(),
                arguments,
                environment,
                new RankStarter.Setup(directory, number('u'), lowered, List.of(), OptionalInt.empty()),
                new ShellState(text('c'), number('u'), resources),
                streams,
                descriptors,
                new Caller.FrontEndProcess(number('j'), Long.parseLong(text('m')), text('q')));
    }

    /** What a pool has told a job that it does not run, so that this gets its hosts all the same. */
    public List<String> poolsOptions() {
        return poolsOptions;
    }

    /** Names the sources that the front end was built from. */
    public String build() {
        return text('B');
    }

    /** Equal for two callers in the same cgroup and namespaces, with the same groups and privileges. */
    public String circumstances() {
        return text('N') + text('G') + text('S');
    }

    /** The Wireup folder that the front end is in. */
    public String product() {
        return text('p');
    }

    /** For {@code wireup pool stop}: the name of the pool that {@code WIREUP_POOL=auto} gives this caller. */
    public String automaticPool() {
        return text('A');
    }

    /** What setarch, chrt, ionice and choom set. Only the caller's own descendants get it. */
    public String tuning() {
        return text('T') + " " + text('O');
    }

    String text(char letter) {
        return singles.getOrDefault(letter, "");
    }

    int number(char letter) {
        return Integer.parseInt(text(letter));
    }

    private void addLimit(String[] words) {
        limits.put(
                Integer.parseInt(words[0]),
                new ResourceLimits.Limit(Long.parseUnsignedLong(words[1]), Long.parseUnsignedLong(words[2])));
    }

    private void addVariable(String entry) {
        int equals = entry.indexOf('=');
        if (equals >= 0) {
            environment.putIfAbsent(entry.substring(0, equals), entry.substring(equals + 1));
        }
    }
}
