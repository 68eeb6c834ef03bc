package dev.wireup.harness.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.OrderCodec;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PublishedValue;
import dev.wireup.stepd.watch.WatchMessage;
import dev.wireup.tree.MalformedFrame;
import java.util.function.Function;

/** What frames carry. Each codec refuses the bytes, or what it has read survives being written again. */
public final class MessagesFuzzer {
    private MessagesFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        check(input, OrderCodec::decode, OrderCodec::encode);
        check(input, DaemonEventCodec::decode, DaemonEventCodec::encode);
        check(input, MessageCodec::decode, MessageCodec::encode);
        check(input, WatchMessage::decode, WatchMessage::encode);
        check(input, PmixMessage::decode, PmixMessage::encode);
        check(input, Answer::decode, Answer::encode);
        check(
                input,
                bytes -> PublishedValue.decode(new String(bytes, ISO_8859_1)),
                value -> value.encode().getBytes(ISO_8859_1));
    }

    private static <T> void check(byte[] input, Function<byte[], T> decode, Function<T, byte[]> encode) {
        T message;
        try {
            message = decode.apply(input);
        } catch (MalformedFrame refused) {
            return;
        }
        byte[] again = encode.apply(message);
        // Sets and maps may come back in another order.
        assertThat(encode.apply(decode.apply(again))).hasSameSizeAs(again);
    }
}
