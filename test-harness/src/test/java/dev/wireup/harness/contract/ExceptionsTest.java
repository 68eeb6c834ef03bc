package dev.wireup.harness.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ExceptionsTest {
    /** Whether a row lists the right ways is for its case to find. A row that no case reads could say anything. */
    @Test
    void theManualHasARowForEachExceptionThatACaseAsksAboutAndNoOther() throws IOException {
        Path suite = Path.of("src/test/java/dev/wireup/harness/contract");
        String cases = Files.readString(suite.resolve("Contract.java"))
                + Files.readString(suite.resolve("ContractFixture.java"));

        List<String> asked = Pattern.compile("isExcepted\\(\"(.*?)\"\\)")
                .matcher(cases)
                .results()
                .map(call -> call.group(1))
                .toList();

        assertThat(Exceptions.read().keySet()).isNotEmpty().hasSameElementsAs(asked);
    }
}
