package dev.wireup.pmix.memo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.tree.MalformedFrame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

class MemoTest {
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
        for (Memo.Kind kind : Memo.Kind.values()) {
            var memo = new Memo(
                    kind,
                    random.nextInt(),
                    random.nextInt(),
                    new Proc("a", 1),
                    List.of(Proc.NOBODY),
                    List.of(someInfo(random, 3)));
            byte[] payload = memo.encode();

            assertThat(Memo.decode(payload)).usingRecursiveComparison().isEqualTo(memo);
            assertThatThrownBy(() -> Memo.decode(Arrays.copyOf(payload, payload.length - 1)))
                    .isInstanceOf(MalformedFrame.class);
        }
    }

    @Test
    void aQuestionIsAnsweredOnceEvenIfItsServerThrowsOrTheLineEnds() {
        var sent = new ArrayDeque<Memo>();
        var statuses = new ArrayList<Integer>();
        var asker = new Line(sent::add, Assertions::fail);
        var server = new Line(answer -> asker.receive(answer, null), Assertions::fail);
        for (int count = 0; count < 2; count++) {
            asker.ask(Memo.of(Memo.Kind.QUERY, Proc.NOBODY, List.of()), answer -> statuses.add(answer.status()));
        }

        server.receive(sent.remove(), (memo, reply) -> {
            throw new IllegalStateException();
        });
        asker.close();
        server.receive(sent.remove(), (memo, reply) -> reply.accept(Memo.answer(Status.SUCCESS)));

        assertThat(statuses).containsExactly(Status.ERROR, Status.UNREACHABLE);
    }

    @Test
    void theErrorOfAMemoThatWantsNoAnswerIsNotDropped() {
        var errors = new ArrayList<String>();
        var server = new Line(answer -> Assertions.fail("nobody asked"), errors::add);
        Memo oneWay = Memo.of(Memo.Kind.FORGET, Proc.NOBODY, List.of());

        server.receive(oneWay, (memo, reply) -> reply.accept(Memo.answer(Status.SUCCESS)));
        server.receive(oneWay, (memo, reply) -> {
            throw new IllegalStateException("no room");
        });

        assertThat(errors).singleElement().asString().contains("FORGET", "no room");
    }
}
