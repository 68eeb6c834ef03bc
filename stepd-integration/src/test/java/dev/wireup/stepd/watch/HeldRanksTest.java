package dev.wireup.stepd.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HeldRanksTest {
    private final Queue<Runnable> later = new ArrayDeque<>();
    private final List<Long> announced = new ArrayList<>();
    private final List<String> replies = new ArrayList<>();
    private final HeldRanks held = new HeldRanks(
            "a", Recording.Hold.IN_INIT, (delay, action) -> later.add(action), rank -> announced.add(rank.pid()));

    @Test
    @Timeout(60)
    void aRankThatSaysInitBeforeItsPidIsKnownGetsNoReplyUntilItIsStopped() throws Exception {
        Process rank = new ProcessBuilder("cat").start();
        try {
            held.onInit(0, 0);
            held.reply(0, () -> replies.add("init"));
            assertThat(replies).isEmpty();

            held.onStarted(0, rank.pid());
            while (!later.isEmpty() && !Thread.interrupted()) {
                later.remove().run();
            }
            assertThat(replies).containsExactly("init");
            assertThat(announced).containsExactly(rank.pid());

            assertThat(held.release()).containsExactly(rank.pid());
            rank.getOutputStream().close();
            assertThat(rank.waitFor()).isZero();
        } finally {
            rank.destroyForcibly().waitFor();
        }
    }

    @Test
    void aRankThatComesAfterTheReleaseIsAnsweredAtOnce() {
        held.release();
        held.onInit(0, 0);
        held.reply(0, () -> replies.add("init"));

        assertThat(replies).containsExactly("init");
        assertThat(held.isOnItsWay(0)).isFalse();
    }
}
