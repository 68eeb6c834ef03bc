package dev.wireup.tree;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimersTest {
    private final Random random = new Random(1);

    @Test
    void aTimeIsDescribedWithNoNeedlessDigit() {
        for (int round = 0; round < 2000; round++) {
            long millis = random.nextInt(300) * (long) Math.pow(10, random.nextInt(8));

            assertThat(Timers.describe(Duration.ofMillis(millis)))
                    .isEqualTo(
                            BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString() + " s");
        }
    }

    @Test
    void aTimeIsDividedAsDurationDividesIt() {
        for (int round = 0; round < 2000; round++) {
            var time =
                    Duration.ofSeconds(random.nextLong() >>> (1 + random.nextInt(63)), random.nextInt(1_000_000_000));
            int divisor = 1 + random.nextInt(1000);

            assertThat(Timers.divide(time, divisor)).isEqualTo(time.dividedBy(divisor));
        }
    }
}
