package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.wireup.launcher.cli.option.Meanings;
import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Refusal;
import dev.wireup.launcher.cli.placement.LauncherOptions;
import dev.wireup.launcher.help.CommandHelp;
import dev.wireup.launcher.help.Completion;
import dev.wireup.launcher.help.MarkdownTables;
import dev.wireup.launcher.help.OptionHelp;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.input.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's page of options, the help and completion say what the parser does. */
class ManualTest extends ParserFixture {
    private static final Path PAGE = Path.of("../docs/running/options.md");
    private static final List<OptionHelp> DESCRIBED =
            Meanings.GROUPS.stream().flatMap(group -> group.options().stream()).toList();

    @Test
    void thePageIsWhatTheTablesMake() throws IOException {
        String page = Files.readString(PAGE);
        String made = withPart(page, "Option.java", "\n" + MarkdownTables.of(Help.INTRODUCTION, Meanings.GROUPS));
        made = withPart(made, "Subcommand.java", MarkdownTables.of(Help.commands()));
        Files.writeString(Path.of("target/options.md"), made);

        assertThat(page.equals(made))
                .as("The page differs from the tables. To renew it: cp launcher/target/options.md docs/running/")
                .isTrue();
    }

    @Test
    void eachOptionHasOneMeaningAndEachSpellingLeadsToIt() throws UsageException {
        var found = new ArrayList<Option>();
        for (OptionHelp described : DESCRIBED) {
            Option option = Option.named(described.names().get(0)).orElseThrow();
            for (String spelling : described.spellings()) {
                assertThat(new OptionUse(spelling, new ArrayDeque<>()).option()).isEqualTo(option);
            }
            assertThat(option.describe(described.meaning()).spellings()).isEqualTo(described.spellings());
            assertThat(described.meaning()).matches("(?s)\\[?[A-Z].*\\.");
            found.add(option);
        }
        assertThat(found).containsExactlyInAnyOrder(Option.values());
    }

    @Test
    void eachCommandsUsageShowsItsOptions() {
        for (CommandHelp command : Help.commands()) {
            assertThat(matchesIn(command.arguments(), "(--[\\w-]+( [A-Z:]+)?)"))
                    .containsExactlyElementsOf(command.options().stream()
                            .map(option -> (option.own() + " " + option.operands()).strip())
                            .toList());
        }
    }

    @Test
    void everyValueThatIsCompletedIsAccepted() {
        int tried = 0;
        for (OptionHelp option : DESCRIBED) {
            for (String choice : Completion.choicesOf(option)) {
                String line = option.spellings().get(0) + "=" + choice + " p";
                Throwable refusal = catchThrowable(() -> command(line));
                // These need more than their own word: a batch job, other options, or Open MPI 5.
                if (refusal != null) {
                    assertThat(refusal).as(line).hasMessageFindingMatch("^-rmk names|go together|only Open MPI 5");
                }
                tried++;
            }
        }
        assertThat(tried).isGreaterThan(80);
    }

    @Test
    void everyLinkOfTheTablesHasATarget() throws IOException {
        String page = Files.readString(PAGE).toLowerCase(Locale.ROOT);

        assertThat(Set.copyOf(matchesIn(page, "\\[([^\\[\\]]+)]\\[]")))
                .containsExactlyInAnyOrderElementsOf(matchesIn(page, "(?m)^\\[(.+)]: "));
    }

    @Test
    void whatIsListedAsRefusedIsRefusedWithThatAdvice() throws IOException {
        var listed = new ArrayList<String>();
        for (List<String> row : rowsUnder("Refused")) {
            String advice = row.get(1).replace("`", "").replaceFirst("\\.$", "");
            for (String spelling : codeIn(row.get(0))) {
                assertThatThrownBy(() -> new OptionUse(spelling, new ArrayDeque<>()))
                        .message()
                        .isEqualToIgnoringCase(spelling + " is not supported; " + advice);
                listed.add(spelling.substring(1));
            }
        }
        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(Arrays.stream(Refusal.values())
                        .flatMap(refusal -> refusal.names().stream())
                        .toList());
    }

    @Test
    void everyParameterIsListed() throws IOException {
        assertThat(rowsUnder("Variables and MCA parameters").stream().flatMap(row -> codeIn(row.get(0)).stream()))
                .containsExactlyInAnyOrderElementsOf(Stream.concat(
                                Arrays.stream(Parameter.values()).flatMap(parameter -> parameter.names().stream()),
                                BatchSystem.all(Map.of()).stream()
                                        .map(LauncherOptions::argumentsParameterOf)
                                        .distinct())
                        .toList());
    }

    /** The cells of the rows that hold code. */
    private static List<List<String>> rowsUnder(String heading) throws IOException {
        return Files.readAllLines(PAGE).stream()
                .dropWhile(line -> !line.equals("## " + heading))
                .skip(1)
                .takeWhile(line -> !line.startsWith("## "))
                .filter(line -> line.startsWith("|") && line.contains("`"))
                .map(line -> Arrays.stream(line.substring(1).split("(?<!\\\\)\\|", -1))
                        .map(cell -> cell.strip().replace("\\|", "|"))
                        .toList())
                .toList();
    }

    private static List<String> codeIn(String cell) {
        return matchesIn(cell, "`([^`]+)`");
    }

    private static String withPart(String page, String source, String part) {
        int start = page.indexOf('\n', page.indexOf("<!-- Made from " + source)) + 1;
        return page.substring(0, start) + part + "\n" + page.substring(page.indexOf("<!-- End of", start));
    }

    private static List<String> matchesIn(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
