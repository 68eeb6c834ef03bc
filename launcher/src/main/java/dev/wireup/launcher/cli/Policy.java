package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.RangeSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * The value of {@code --map-by}, {@code --rank-by} or {@code --bind-to}: a word and its modifiers.
 *
 * @param word in lower case; for {@code ppr:N:WORD}, that word
 * @param count Hydra's N in {@code core:N}, or 1
 * @param perPart the N of {@code ppr}, or 0
 * @param width the N of {@code PE=N}, or 0
 * @param listed the CPU sets of Hydra's {@code user:}
 */
record Policy(
        Setting setting, String word, int count, int perPart, int width, Set<String> flags, List<RangeSet> listed) {
    static final Policy NONE = new Policy(Setting.NONE, "", 1, 0, 0, Set.of(), List.of());

    private static final int MAX_CPUS = 8192;
    private static final String PARTS = "hwthread, core, l1cache, l2cache, l3cache, numa, socket";

    static Policy mapBy(Setting setting) throws UsageException {
        // Open MPI 5 takes modifiers with no word before them.
        Policy policy = parse(setting, List.of("", "slot", "node", "none"), PARTS + ", slot, node or ppr:N:PART");
        policy.requireFlags("span", "oversubscribe", "nooversubscribe", "hwtcpus", "corecpus", "inherit", "display");
        return policy;
    }

    static Policy rankBy(Setting setting) throws UsageException {
        Policy policy = parse(setting, List.of("slot", "node", "fill", "span"), PARTS + ", slot, node, fill or span");
        policy.requireFlags("span", "fill");
        policy.requireNoNumbers(policy.count);
        return policy;
    }

    static Policy bindTo(Setting setting) throws UsageException {
        String text = setting.value().strip();
        if (text.toLowerCase(Locale.ROOT).startsWith("user:")) {
            return new Policy(setting, "user", 1, 0, 0, Set.of(), cpuSets(setting, text.substring("user:".length())));
        }
        Policy policy = parse(setting, List.of("none"), "none, " + PARTS + " or user:LIST");
        policy.requireFlags("overload-allowed", "no-overload", "if-supported", "report");
        policy.requireNoNumbers(1);
        return policy;
    }

    Optional<Level> level() {
        return Level.named(word);
    }

    boolean has(String flag) {
        return flags.contains(flag);
    }

    boolean isGiven() {
        return setting.isGiven();
    }

    private static Policy parse(Setting setting, List<String> words, String wanted) throws UsageException {
        String source = setting.source();
        Deque<String> parts = new ArrayDeque<>(
                List.of(setting.value().strip().toLowerCase(Locale.ROOT).split("[:,]", -1)));
        String word = parts.remove();
        int perPart = 0;
        if (word.equals("ppr") && parts.size() >= 2) {
            perPart = Values.count(source + " ppr", parts.remove(), 1, JobSpec.MAX_RANKS_PER_HOST);
            word = parts.remove();
        }
        if (word.equals("seq") || word.equals("rankfile")) {
            throw UsageException.unsupported(setting.shown(), Refusal.RANKFILE.advice());
        } else if (word.startsWith("pe-list") || word.equals("cpu-list")) {
            throw UsageException.unsupported(setting.shown(), Refusal.CPU_SET.advice());
        }
        boolean isPart = Level.named(word).isPresent();
        if (setting.value().isBlank() || !(isPart || (perPart > 0 ? word.equals("node") : words.contains(word)))) {
            throw UsageException.badValue(source, wanted, setting.value());
        }
        int count = 1;
        int width = 0;
        var flags = new HashSet<String>();
        for (String part : parts) {
            if (part.startsWith("pe=")) {
                width = Values.count(source + " PE", part.substring("pe=".length()), 1, MAX_CPUS);
            } else if (isPart && perPart == 0 && !part.isEmpty() && Character.isDigit(part.charAt(0))) {
                count = Values.count(source + " " + word, part, 1, MAX_CPUS);
            } else if (!part.isEmpty()) {
                flags.add(part.equals("overload") ? "overload-allowed" : part);
            }
        }
        return new Policy(setting, word, count, perPart, width, flags, List.of());
    }

    /** Commas part the ranks, and {@code +} and {@code -} join one rank's CPUs. */
    private static List<RangeSet> cpuSets(Setting setting, String text) throws UsageException {
        var sets = new ArrayList<RangeSet>();
        String source = setting.source() + " user";
        for (String set : text.split(",", -1)) {
            var cpus = new BitSet();
            for (String range : set.split("\\+", -1)) {
                String[] ends = range.split("-", 2);
                int first = Values.count(source, ends[0], 0, MAX_CPUS - 1);
                cpus.set(first, Values.count(source, ends[ends.length - 1], first, MAX_CPUS - 1) + 1);
            }
            sets.add(RangeSet.of(cpus));
        }
        return sets;
    }

    private void requireFlags(String... known) throws UsageException {
        for (String flag : flags) {
            if (!List.of(known).contains(flag)) {
                throw UsageException.unsupported(
                        UsageException.quoted(flag) + " in " + setting.shown(),
                        flag.equals("nolocal")
                                ? Refusal.NO_LOCAL.advice()
                                : "its modifiers are " + String.join(", ", known));
            }
        }
    }

    private void requireNoNumbers(int strayCount) throws UsageException {
        if (perPart > 0 || width > 0 || strayCount > 1) {
            throw UsageException.unsupported(setting.shown(), "give that number to --map-by");
        }
    }
}
