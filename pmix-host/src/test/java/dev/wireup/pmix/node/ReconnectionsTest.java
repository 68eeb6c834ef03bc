package dev.wireup.pmix.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReconnectionsTest {
    private final List<Runnable> deadlines = new ArrayList<>();
    private final List<Integer> admitted = new ArrayList<>();
    private final Reconnections clients = new Reconnections((delay, action) -> {
        deadlines.add(action);
        return () -> deadlines.remove(action);
    });

    private List<Integer> admittedAfter(int... ranks) {
        admitted.clear();
        for (int rank : ranks) {
            clients.onConnected(rank, () -> admitted.add(rank));
        }
        return admitted;
    }

    @Test
    void aSecondConnectionWaitsForTheLastClientsSecond() {
        assertThat(admittedAfter(0, 1, 2)).containsExactly(0, 1, 2);
        assertThat(admittedAfter(2, 0)).isEmpty();
        assertThat(admittedAfter(1)).containsExactly(2, 0, 1);
        assertThat(deadlines).isEmpty();
    }

    @Test
    void aClientAloneNeverWaits() {
        assertThat(admittedAfter(3, 3, 3)).containsExactly(3, 3, 3);
    }

    @Test
    void aClientThatDoesNotComeAgainDelaysTheOthersOnce() {
        assertThat(admittedAfter(0, 1, 0)).containsExactly(0, 1);

        deadlines.get(0).run();

        assertThat(admitted).containsExactly(0, 1, 0);
        assertThat(admittedAfter(0, 0)).containsExactly(0, 0);
    }
}
