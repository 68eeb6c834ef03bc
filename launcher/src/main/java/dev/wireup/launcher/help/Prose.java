package dev.wireup.launcher.help;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The little Markdown that the tables' texts have: code in backticks, and links. */
final class Prose {
    private static final Pattern CODE = Pattern.compile("`([^`]*)`");

    private Prose() {}

    static String oneLine(String markdown) {
        return markdown.strip().replace('\n', ' ');
    }

    /** Without links, and with each piece of code as {@code code} makes it. */
    static String render(String markdown, UnaryOperator<String> code) {
        String unlinked = oneLine(markdown).replaceAll("\\[([^\\[\\]]+)]\\[]", "$1");
        return CODE.matcher(unlinked).replaceAll(match -> Matcher.quoteReplacement(code.apply(match.group(1))));
    }

    /** Code is quoted where it could be taken for words of the sentence. */
    static String plain(String markdown) {
        return render(
                markdown,
                code -> code.matches("(?!mpiexec|srun|ssh)[a-z]+|[-+]|--|\\w.* .*|.* ") ? '"' + code + '"' : code);
    }

    static String firstSentence(String markdown) {
        return plain(markdown).split("\\.( |$)", 2)[0];
    }
}
