package dev.wireup.supervisor.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class WorkersTest {
    @Test
    void anErrorOnAnyThreadThatAJobMakesInterruptsThatJobAndCrashesNothing() throws Exception {
        var heard = new CompletableFuture<String>();
        Thread.UncaughtExceptionHandler before = Thread.getDefaultUncaughtExceptionHandler();
        Thread.setDefaultUncaughtExceptionHandler(Workers.guardOr((thread, error) -> heard.complete("crash")));
        try {
            Workers.startJob(() -> {
                new Thread(() -> new Thread(() -> {
                                    throw new IllegalStateException("injected");
                                })
                                .start())
                        .start();
                try {
                    new CountDownLatch(1).await();
                } catch (InterruptedException e) {
                    heard.complete("interrupt");
                }
            });

            assertThat(heard.get(30, TimeUnit.SECONDS)).isEqualTo("interrupt");
        } finally {
            Thread.setDefaultUncaughtExceptionHandler(before);
        }
    }
}
