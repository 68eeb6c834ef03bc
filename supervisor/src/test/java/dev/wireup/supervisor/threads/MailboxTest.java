package dev.wireup.supervisor.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MailboxTest {
    @Test
    @Timeout(60)
    void aPosterNeverWaitsForTheMainThreadAndNoEventIsLost() throws Exception {
        var mailbox = new Mailbox();
        var handled = new AtomicInteger();
        for (int count = 0; count < 200_000; count++) {
            mailbox.post(handled::incrementAndGet);
        }

        mailbox.await(() -> true);

        assertThat(handled).hasValue(200_000);
    }
}
