package dev.wireup.stepd.stacks;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RankSamplerTest {
    private static final long SELF = ProcessHandle.current().pid();

    @Test
    void nearTheDescriptorLimitNoToolRunsAndTheAnswerSaysSo() {
        assertThat(new RankSampler(Map.of(0, SELF), 8).stacks(false).get(0))
                .startsWith("no stack: ")
                .contains("ulimit -Hn");
    }

    @Test
    void namesThatCouldNotBeReadInTimeAreSaidToBeMissing() {
        var stack = new CallStack(List.of(new StackFrame("", "", "[stack]", 0)), List.of());
        var sample = new Sample(SELF, new MemoryMap(SELF), ThreadState.ASLEEP, stack, "");

        assertThat(new Symbols(List.of(sample), new Tools(Duration.ZERO))
                        .name(sample)
                        .lack())
                .isEqualTo("eu-addr2line has taken too long");
    }

    @Test
    void aWaitThatTheFirstLookHasInterruptedIsTheSameAtTheSecond() {
        assertThat(ThreadState.resumed("0x0", "0x0")).isEqualTo(ThreadState.ASLEEP);
        assertThat(ThreadState.resumed("0x7ffddb7632a0", "0x89")).isEqualTo(ThreadState.ON_A_LOCK);
        assertThat(ThreadState.resumed("0x7ffddb7632a0", "0x1")).isEqualTo(ThreadState.RESUMED);
    }
}
