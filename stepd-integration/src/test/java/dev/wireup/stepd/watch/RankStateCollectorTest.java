package dev.wireup.stepd.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RankStateCollectorTest {
    @Test
    void aSnapshotOfNoStepsWaitsForNobody() throws IOException {
        RootService service = RootService.startAlone(TreeSettings.DEFAULT_TIMEOUT, PortRange.ANY, Encryption.AUTO);
        try {
            RankStateCollector collector = RankStateCollector.at(service, new RankStateCollector.Listener() {
                @Override
                public void onHeld(RankProcess process) {}

                @Override
                public void onTrace(int step, int rank, String text) {}

                @Override
                public void onLongWait(StepView step) {}
            });

            var snapshot = collector.snapshot(false);

            assertThat(service.loop().call(snapshot::isDone)).isTrue();
            assertThat(snapshot).isCompletedWithValue(List.of());
        } finally {
            service.stop();
        }
    }
}
