package dev.wireup.agent.step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageCodecTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void everyKindOfMessageComesBackAndNoShortenedOnePassesForIt(int seed) {
        var random = new Random(seed);
        var bits = new BitSet();
        random.ints(40, 0, 100).forEach(bits::set);
        RangeSet ranks = RangeSet.of(bits);
        String text = "h\u00ff \0" + random.nextInt();
        List<Message> messages = List.of(
                new Message.Join(text, ranks),
                new Message.Left(random.nextInt(), Departure.VANISHED, List.of(new GatherId(text, 3))),
                new Message.Exited(random.nextInt(), new Exit(random.nextInt(), 9), Departure.FINALIZED),
                new Message.Missed(random.nextInt(), text),
                new Message.Query(2, Message.Operation.LOOKUP, text, "port"),
                new Message.Failed(new Failure(random.nextInt(), "host", 7, text, Failure.Kind.ABORT)),
                new Message.Welcome(random.nextBoolean(), new SpawnContext(9, text, Map.of(text, "v"))),
                new Message.Reached(Stage.LAUNCHED),
                new Message.Spawn(
                        2,
                        new Request.Spawn(
                                List.of(new Request.Program(3, List.of(text), Map.of("k", text))), Map.of(text, ""))),
                new Message.Fetch(new KeyVersion(text, 2, random.nextInt())),
                new Message.WhoHasArrived(new GatherId(text, 4)),
                new Message.Rejected(text),
                new Message.Complete(new Layout(List.of(new Layout.Node(3, text, ranks)))),
                new Message.WhoIsDying(),
                new Message.Withdrawal(new GatherId("0-3 pmix", 2)),
                new Message.Lost(OnLoss.ULFM, RangeSet.only(3)),
                new Message.Broken(text),
                new Message.Dismissed());
        assertThat(messages).hasSameSizeAs(Message.class.getPermittedSubclasses());

        for (Message message : messages) {
            byte[] payload = MessageCodec.encode(message);
            assertThat(MessageCodec.decode(payload)).hasToString(message.toString());
            assertThatThrownBy(() -> MessageCodec.decode(Arrays.copyOf(payload, payload.length - 1)))
                    .isInstanceOf(MalformedFrame.class);
        }
    }
}
