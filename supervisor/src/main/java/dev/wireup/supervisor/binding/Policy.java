package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The value of {@code --map-by}, {@code --rank-by} or {@code --bind-to}: a word and its modifiers.
 *
 * @param word in lower case; for {@code ppr:N:WORD}, that word
 * @param count Hydra's N in {@code core:N}, or 1
 * @param perPart the N of {@code ppr}, or 0
 * @param width the N of {@code PE=N}, or 0
 * @param operand the list of {@code user:} or {@code pe-list=}, the file of {@code FILE=} or the N of {@code gpuN}
 */
public record Policy(
        Setting setting, String word, int count, int perPart, int width, Set<String> flags, String operand) {
    public static final Policy NONE = new Policy(Setting.NONE, "", 1, 0, 0, Set.of(), "");
    public static final int MAX_CPUS = 8192;

    /** The flag of a binding that nobody asked for by name, which gives way where ranks would share processors. */
    static final String BY_DEFAULT = "by default";

    private static final int MAX_PER_PART = 16_384;
    private static final String PARTS = "hwthread, core, l1cache, l2cache, l3cache, numa, socket";
    private static final Pattern OPERAND = Pattern.compile("(?i)(pe-list|file) *= *([^:]*)");

    public static Policy mapBy(Setting setting) throws UsageException {
        // Open MPI 5 takes modifiers with no word before them.
        Policy policy = parse(
                setting,
                List.of("", "slot", "node", "none", "seq", "rankfile", "pe-list", "gpu"),
                PARTS + ", slot, node, seq, rankfile:FILE=NAME, pe-list=LIST or ppr:N:PART");
        policy.requireFlags(
                "span",
                "oversubscribe",
                "nooversubscribe",
                "hwtcpus",
                "corecpus",
                "inherit",
                "display",
                "displaydevel",
                "displaydiff",
                "displaytopo",
                "displayalloc",
                "donotlaunch",
                "nolocal",
                "pe-list",
                "ordered");
        return policy;
    }

    public static Policy rankBy(Setting setting) throws UsageException {
        Policy policy = parse(setting, List.of("slot", "node", "fill", "span"), PARTS + ", slot, node, fill or span");
        policy.requireFlags("span", "fill");
        policy.requireNoNumbers(policy.count);
        return policy;
    }

    public static Policy bindTo(Setting setting) throws UsageException {
        String text = setting.value().strip();
        if (text.toLowerCase(Locale.ROOT).startsWith("user:")) {
            return new Policy(setting, "user", 1, 0, 0, Set.of(), text.substring("user:".length()));
        }
        Policy policy = parse(setting, List.of("", "none", "gpu", "cpu-list"), "none, " + PARTS + ", gpu or user:LIST");
        policy.requireFlags("overload-allowed", "no-overload", "if-supported", "report", "ordered");
        policy.requireNoNumbers(1);
        return policy;
    }

    /** What another launcher would choose in place of this one, which names no word. Its modifiers stay. */
    public Policy orByDefault(String usual) {
        var all = new HashSet<>(flags);
        all.add(BY_DEFAULT);
        return word.isEmpty() ? new Policy(setting, usual, count, perPart, width, all, operand) : this;
    }

    public Optional<Level> level() {
        return Level.named(word);
    }

    public boolean has(String flag) {
        return flags.contains(flag);
    }

    public boolean isGiven() {
        return setting.isGiven();
    }

    /** Whether the user gave its word, and not only modifiers. */
    boolean isNamed() {
        return isGiven() && !word.isEmpty() && !has(BY_DEFAULT);
    }

    private static Policy parse(Setting setting, List<String> words, String wanted) throws UsageException {
        String source = setting.source();
        Matcher named = OPERAND.matcher(setting.value());
        String operand = named.find() ? named.group(2).strip() : "";
        String bare = named.replaceFirst("$1").strip().toLowerCase(Locale.ROOT);
        Deque<String> parts = new ArrayDeque<>(List.of(bare.split(" *[:,] *", -1)));
        String word = parts.remove();
        int perPart = 0;
        if (word.equals("ppr") && parts.size() >= 2) {
            perPart = Values.count(source + " ppr", parts.remove(), 1, MAX_PER_PART);
            word = parts.remove();
        }
        if (word.matches("gpu\\d{1,4}")) {
            operand = word.substring("gpu".length());
            word = "gpu";
        } else if (word.equals("seq") || word.equals("rankfile")) {
            parts.remove("file");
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
            } else if ((isPart || word.equals("gpu"))
                    && perPart == 0
                    && !part.isEmpty()
                    && Character.isDigit(part.charAt(0))) {
                count = Values.count(source + " " + word, part, 1, MAX_CPUS);
            } else if (!part.isEmpty()) {
                flags.add(part.equals("overload") ? "overload-allowed" : part);
            }
        }
        return new Policy(setting, word, count, perPart, width, flags, operand);
    }

    private void requireFlags(String... known) throws UsageException {
        for (String flag : flags) {
            if (!List.of(known).contains(flag)) {
                throw UsageException.unsupported(
                        UsageException.quoted(flag) + " in " + setting.shown(),
                        "its modifiers are " + String.join(", ", known));
            }
        }
    }

    private void requireNoNumbers(int strayCount) throws UsageException {
        if (perPart > 0 || width > 0 || strayCount > 1) {
            throw UsageException.unsupported(setting.shown(), "give that number to --map-by");
        }
    }
}
