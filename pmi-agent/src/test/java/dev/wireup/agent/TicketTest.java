package dev.wireup.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.agent.step.StepIdentity;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TicketTest {
    /** Version 1 as released: every later release must read it. */
    private static final String VERSION_1 = "wireup-ticket/1/0/wireup-00ff/4/7f000001/4711/5ec4e7";

    @Test
    void version1ReadsWholeAndWritesBackTheSame() {
        Ticket ticket = Ticket.parse(VERSION_1 + "\r\n");

        assertThat(ticket.step()).isEqualTo(new StepIdentity(0, "wireup-00ff", 4));
        assertThat(ticket.root()).isEqualTo(new InetSocketAddress("127.0.0.1", 4711));
        assertThat(ticket.encode()).isEqualTo(VERSION_1);
        assertThat(ticket.toString()).doesNotContain("5ec4e7");
    }

    @ParameterizedTest
    @CsvSource({
        "5ec4e7, not a Wireup ticket",
        "wireup-ticket/2/5ec4e7, not of version 1",
        "wireup-ticket/1/0/5ec4e7, damaged",
        "wireup-ticket/1/0/job/0/7f000001/4711/5ec4e7, damaged",
        "wireup-ticket/1/0/job/4/7f00/4711/5ec4e7, damaged",
        "wireup-ticket/1/0/job/4/7f000001/99999/5ec4e7, damaged",
        "wireup-ticket/1/0/job/4/7f000001/4711/5ec4e7/more, damaged"
    })
    void aBadTicketIsRefusedWithoutBeingQuoted(String text, String reason) {
        assertThatThrownBy(() -> Ticket.parse(text))
                .hasMessageContaining(reason)
                .hasMessageNotContaining("5ec4e7")
                .hasNoCause();
    }
}
