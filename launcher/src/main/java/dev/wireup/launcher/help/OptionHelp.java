package dev.wireup.launcher.help;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * One option, as users are told of it. Each of its lists of words has spaces between them.
 *
 * @param hydra its spellings in Hydra and Intel MPI, with their dashes
 * @param own those that only Wireup has
 * @param operands a word in capitals for each value, or its choices with bars between them. Some of those words, such
 *     as {@code FILE}, tell {@link Completion} what to offer.
 * @param offered values to complete that {@code operands} does not show
 */
public record OptionHelp(
        String hydra, String openMpi, String own, String operands, String meaning, List<String> offered) {
    /** An option of one of {@code wireup}'s other commands. */
    public static OptionHelp option(String spelling, String operands, String meaning) {
        return new OptionHelp("", "", spelling, operands, meaning, List.of());
    }

    public OptionHelp offering(String values) {
        return new OptionHelp(hydra, openMpi, own, operands, meaning, wordsOf(values));
    }

    /** Without their dashes. */
    public List<String> names() {
        return spellings().stream().map(OptionHelp::nameOf).toList();
    }

    /** Each name once, with two dashes if any launcher writes it so. */
    public List<String> spellings() {
        var byName = new LinkedHashMap<String, String>();
        for (String spelling : wordsOf(own + " " + hydra + " " + openMpi)) {
            byName.merge(nameOf(spelling), spelling, (first, next) -> next.startsWith("--") ? next : first);
        }
        return List.copyOf(byName.values());
    }

    /** As in {@code -n, -np N}. */
    String heading() {
        return (String.join(", ", spellings()) + " " + operands).strip();
    }

    static List<String> wordsOf(String text) {
        return Stream.of(text.split(" ", -1)).filter(word -> !word.isEmpty()).toList();
    }

    private static String nameOf(String spelling) {
        return spelling.replaceFirst("^--?", "");
    }
}
