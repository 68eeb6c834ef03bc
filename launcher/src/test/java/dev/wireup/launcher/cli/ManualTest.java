package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.batch.BatchSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The tables of the manual's page on options say what the parser does. */
class ManualTest {
    @Test
    void eachOptionHasOneRowWithAllItsSpellingsAndItsValue() throws Exception {
        var found = new ArrayList<Option>();
        for (List<String> row : rowsUnder("Every option")) {
            List<String> spellings = codeIn(String.join(" ", row.subList(0, 3)));
            var names = new HashSet<String>();
            for (String spelling : spellings) {
                names.add(new OptionUse(spelling, new ArrayDeque<>()).name());
            }
            Option option = new OptionUse(spellings.get(0), new ArrayDeque<>()).option();
            assertThat(names).containsExactlyInAnyOrderElementsOf(option.names());
            assertThat(String.join("", codeIn(row.get(3)))).isEqualTo(option.operands());
            found.add(option);
        }
        assertThat(found).containsExactlyInAnyOrder(Option.values());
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
        return Files.readAllLines(Path.of("../docs/running/options.md")).stream()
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
        return Pattern.compile("`([^`]+)`")
                .matcher(cell)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
