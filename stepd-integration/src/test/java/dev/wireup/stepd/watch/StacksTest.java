package dev.wireup.stepd.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import org.junit.jupiter.api.Test;

class StacksTest {
    @Test
    void theDebuggerRunsInAJvmThatHasNoFolderOfTheLaunchers() throws Exception {
        assumeTrue(new File("/usr/bin/eu-stack").canExecute() || new File("/usr/bin/gdb").canExecute());
        assertThat(System.getProperty("wireup.lib")).isNull();
        Process rank = new ProcessBuilder("cat").start();
        try {
            // Where the kernel forbids the attempt, the debugger's own complaint comes back in place of frames.
            assertThat(Stacks.of(rank.pid())).isNotBlank().doesNotContain("is installed");
        } finally {
            rank.destroyForcibly().waitFor();
        }
    }
}
