package dev.wireup.cluster.orders;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.node.context.ShellState;
import dev.wireup.node.output.OutputBatch;
import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.ListedCpus;
import dev.wireup.supervisor.binding.Memory;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Staging;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodecsTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyOrderAndReportComesBackAndNoShortenedOnePassesForIt(int seed) {
        var random = new Random(seed);
        byte[] bytes = new byte[1 + random.nextInt(99)];
        random.nextBytes(bytes);
        String text = new String(bytes, ISO_8859_1);
        int number = random.nextInt();
        Duration time = Duration.ofNanos(random.nextLong());
        var program = new LaunchSpec.Program(
                number, List.of(text, ""), text, "path", Optional.of(Set.of(text)), Map.of(text, ""), text);
        var launch = new LaunchSpec(
                List.of(program),
                Map.of("A", text),
                RangeSet.only(1),
                new Binding(
                        new ListedCpus("-bind-to", List.of(RangeSet.below(2)), false),
                        Scope.WHOLE,
                        Memory.INHERITED,
                        Binding.Gpus.UNTOUCHED,
                        true),
                new LaunchSpec.RankOptions(
                        LaunchSpec.Protocol.PMIX,
                        false,
                        true,
                        new Recording(true, Recording.Trace.WITH_VALUES, Recording.Hold.IN_INIT),
                        LaunchSpec.Buffering.LINE),
                time,
                Staging.NONE);
        var route = new StreamRoute(5, 1, 9, 2, 7, 1, true, time, number);
        List<Order> orders = List.of(
                new Order.StartDaemon(number, text, List.of(text), Map.of(text, text)),
                new Order.Plan(
                        launch,
                        new ShellState(
                                text,
                                7,
                                new ResourceLimits(Map.of(3, new ResourceLimits.Limit(8, -1)), List.of(0, 5), -4)),
                        number),
                new Order.JoinJob(80, text, time, true),
                new Order.Start(new NodeShare(4, text, List.of(program), RangeSet.below(2), List.of(List.of(route)))),
                new Order.Describe("dir", List.of(2), Scope.WHOLE),
                new Order.Clear(number),
                new Order.Confirm(number),
                new Order.Deliver(Signal.USR1),
                new Order.Flush(1),
                new Order.FilePiece(text, 1, number, bytes),
                new Order.Credit(1, number),
                new Order.Input(bytes),
                Order.Simple.QUIT);
        List<DaemonEvent> reports = List.of(
                new DaemonEvent.LaunchProcessEnded(number, text),
                new DaemonEvent.LaunchProcessPrinted(number, text),
                new DaemonEvent.Warned(text),
                new DaemonEvent.Failed(number, text),
                new DaemonEvent.Written(new OutputBatch(
                        1,
                        number,
                        List.of(
                                new OutputBatch.Piece(route, bytes, bytes.length / 3, bytes.length / 2),
                                new OutputBatch.Piece(route, bytes, 0, bytes.length)),
                        new byte[0])),
                DaemonEvent.Simple.DONE);

        check(Order.class, orders, OrderCodec::encode, OrderCodec::decode);
        check(DaemonEvent.class, reports, DaemonEventCodec::encode, DaemonEventCodec::decode);
    }

    private static boolean holdTheSame(OutputBatch.Piece one, OutputBatch.Piece other) {
        return one.route().equals(other.route()) && one.bytes().equals(other.bytes());
    }

    private static <T> void check(
            Class<T> type, List<T> samples, Function<T, byte[]> encode, Function<byte[], T> decode) {
        assertThat(samples).hasSameSizeAs(type.getPermittedSubclasses());
        for (T sample : samples) {
            byte[] payload = encode.apply(sample);
            assertThat(decode.apply(payload))
                    .usingRecursiveComparison()
                    .ignoringFields("batch.room")
                    .withEqualsForType(CodecsTest::holdTheSame, OutputBatch.Piece.class)
                    .isEqualTo(sample);
            assertThatThrownBy(() -> decode.apply(Arrays.copyOf(payload, payload.length - 1)))
                    .isInstanceOf(MalformedFrame.class);
        }
    }
}
