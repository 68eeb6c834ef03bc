package dev.wireup.pmix.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.tree.MalformedFrame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

class PmixMessageTest {
    private static Info someInfo(Random random, int depth) {
        byte[] data = new byte[random.nextInt(9)];
        random.nextBytes(data);
        List<Info> items = Stream.generate(() -> someInfo(random, depth - 1))
                .limit(depth == 0 ? 0 : random.nextInt(3))
                .toList();
        return new Info("k\u00ff" + random.nextInt(), random.nextInt(50), random.nextLong(), data, items);
    }

    @Test
    void everyMemoComesBackAndNoShortenedOnePassesForIt() {
        var random = new Random(1);
        for (Kind kind : Kind.values()) {
            var message = new PmixMessage(
                    kind,
                    random.nextInt(),
                    random.nextInt(),
                    new Proc("a", 1),
                    List.of(Proc.NOBODY),
                    List.of(someInfo(random, 3)));
            byte[] payload = message.encode();

            assertThat(PmixMessage.decode(payload)).usingRecursiveComparison().isEqualTo(message);
            assertThatThrownBy(() -> PmixMessage.decode(Arrays.copyOf(payload, payload.length - 1)))
                    .isInstanceOf(MalformedFrame.class);
        }
    }

    @Test
    void aQuestionIsAnsweredOnceEvenIfItsServerThrowsOrTheLineEnds() {
        var sent = new ArrayDeque<PmixMessage>();
        var statuses = new ArrayList<Integer>();
        var asker = new PipeEndpoint(sent::add, Assertions::fail);
        var server = new PipeEndpoint(answer -> asker.receive(answer, null), Assertions::fail);
        for (int count = 0; count < 2; count++) {
            asker.ask(PmixMessage.of(Kind.QUERY, Proc.NOBODY, List.of()), answer -> statuses.add(answer.status()));
        }

        server.receive(sent.remove(), (message, reply) -> {
            throw new IllegalStateException();
        });
        asker.close();
        server.receive(sent.remove(), (message, reply) -> reply.accept(PmixMessage.answer(Status.SUCCESS)));

        assertThat(statuses).containsExactly(Status.ERROR, Status.UNREACHABLE);
    }

    @Test
    void theErrorOfAMemoThatWantsNoAnswerIsNotDropped() {
        var errors = new ArrayList<String>();
        var server = new PipeEndpoint(answer -> Assertions.fail("nobody asked"), errors::add);
        PmixMessage oneWay = PmixMessage.of(Kind.FORGET, Proc.NOBODY, List.of());

        server.receive(oneWay, (message, reply) -> reply.accept(PmixMessage.answer(Status.SUCCESS)));
        server.receive(oneWay, (message, reply) -> {
            throw new IllegalStateException("no room");
        });

        assertThat(errors).singleElement().asString().contains("FORGET", "no room");
    }
}
