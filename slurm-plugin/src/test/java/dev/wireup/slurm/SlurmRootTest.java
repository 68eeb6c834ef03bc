package dev.wireup.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.Encryption;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmRootTest {
    @ParameterizedTest
    @CsvSource({
        "NEVER, '', NEVER",
        "NEVER, auto, AUTO",
        "NEVER, always, ALWAYS",
        "AUTO, never, NEVER",
        "ALWAYS, auto, ALWAYS"
    })
    void theUsersRuleWinsUnlessTheSiteAlwaysEncrypts(Encryption sites, String users, Encryption chosen)
            throws UsageException {
        assertThat(SlurmRoot.encryptionFor(sites, Map.of("WIREUP_ENCRYPT", users)))
                .isEqualTo(chosen);
    }
}
