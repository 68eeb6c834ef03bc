package dev.wireup.stepd.stacks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.withSettings;

import java.util.List;

/** Whatever eu-stack, gdb, py-spy and eu-addr2line print, a stack's lines cannot steer a terminal. No tool is run. */
public final class StacksFuzzer {
    private static final long PID = ProcessHandle.current().pid();
    private static final MemoryMap MAP = new MemoryMap(PID);

    private static List<String> printed = List.of();
    private static final Tools TOOLS = mock(
            Tools.class,
            withSettings()
                    .stubOnly()
                    .defaultAnswer(call -> call.getMethod().getName().equals("run") ? printed : false));

    private StacksFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        printed = new String(input, ISO_8859_1)
                .replace("PID", Long.toString(PID))
                .lines()
                .toList();
        Sample bare = StackReader.sample(PID, MAP, TOOLS, true);
        Sample sample = new Symbols(List.of(bare), TOOLS).name(bare);
        CallStack stack = sample.stack();

        assertThat(stack.differsFrom(stack)).isFalse();
        assertThat(sample.lack() + stack.full() + stack.folded()).doesNotContainPattern("\\p{Cntrl}");
    }
}
