package dev.wireup.harness.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.UsageException;
import java.util.Map;

/** The same text as a hostfile, as a list with ranges, and as Slurm's counts. A refusal is one printable line. */
public final class HostsFuzzer {
    private interface Parser {
        void parse() throws UsageException;
    }

    private HostsFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, ISO_8859_1);
        check(() -> HostSyntax.readFile((path, limit) -> text, "hosts"));
        check(() -> HostSyntax.addList(new HostList(), "-hosts", text));
        check(() -> BatchSystem.defaultHosts(
                Map.of("SLURM_JOB_ID", "1", "SLURM_JOB_NODELIST", "n[1-3]", "SLURM_TASKS_PER_NODE", text),
                (path, limit) -> ""));
    }

    private static void check(Parser parser) {
        try {
            parser.parse();
        } catch (UsageException refusal) {
            assertThat(refusal.getMessage()).isNotBlank().doesNotContainPattern("\\p{Cntrl}");
        }
    }
}
