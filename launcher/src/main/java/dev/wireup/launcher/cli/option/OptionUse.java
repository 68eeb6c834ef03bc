package dev.wireup.launcher.cli.option;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One option where it stands: its name with one dash or two, and operands after {@code =} or as the next words. */
public final class OptionUse {
    private final Option option;
    private final String name;
    private final String typed;
    private final Deque<String> words;
    private @Nullable String attached;

    public OptionUse(String word, Deque<String> words) throws UsageException {
        String[] parts = word.split("=", 2);
        String dashes = word.startsWith("--") ? "--" : "-";
        String bare = parts[0].substring(dashes.length());
        // Letter case matters only in single letters, where Open MPI gives -N and -n, or -H and -h, other meanings.
        name = bare.length() == 1 ? bare : bare.toLowerCase(Locale.ROOT);
        typed = ByteStrings.readable(parts[0]);
        attached = parts.length == 2 ? parts[1] : null;
        this.words = words;
        Optional<Option> known = Option.named(name);
        if (known.isEmpty()) {
            Optional<Refusal> refusal = Refusal.named(name);
            if (refusal.isPresent()) {
                throw UsageException.unsupported(typed, refusal.get().advice());
            }
            String advice = Option.nearestTo(name)
                    .map(near -> "did you mean " + dashes + near + "?")
                    .orElse("see --help");
            throw new UsageException("unknown option " + typed + "; " + advice);
        }
        option = known.get();
        if (attached != null && option.operands().isEmpty()) {
            throw new UsageException(typed + " takes no value");
        }
    }

    public Option option() {
        return option;
    }

    /** Which of the option's names it was. */
    public String name() {
        return name;
    }

    /** As the user spelled it. */
    public String typed() {
        return typed;
    }

    /** The next operand. */
    public String next() throws UsageException {
        String operand = attached == null ? words.poll() : attached;
        attached = null;
        if (operand == null) {
            throw new UsageException(typed + " needs " + option.operands());
        }
        return operand;
    }

    /** Whether an operand is attached, or the next word is of this kind. */
    public boolean hasNext(Predicate<String> kind) {
        return attached != null || (!words.isEmpty() && kind.test(words.element()));
    }

    public String nextName() throws UsageException {
        return Values.nonEmpty(typed, next());
    }

    public int nextCount(int most) throws UsageException {
        return Values.count(typed, next(), 1, most);
    }

    /** The option and all of its operands, a word each. */
    public List<String> takeWords() throws UsageException {
        var all = new ArrayList<>(List.of(typed));
        for (String operand : option.operands().split(" ", -1)) {
            if (!operand.isEmpty()) {
                all.add(next());
            }
        }
        return all;
    }
}
