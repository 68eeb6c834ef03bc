package dev.wireup.launcher.orders;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.launcher.binding.Binding;
import dev.wireup.launcher.control.Launch;
import dev.wireup.launcher.frontend.Surroundings;
import dev.wireup.launcher.output.Parcel;
import dev.wireup.launcher.output.Tap;
import dev.wireup.launcher.process.Allowance;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.spec.Work;
import dev.wireup.stepd.watch.Recording;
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
        var program =
                new Work.Program(number, List.of(text, ""), text, "path", Optional.of(Set.of(text)), Map.of(text, ""));
        var work = new Work(
                List.of(program),
                Map.of("A", text),
                number,
                new Binding(Optional.empty(), List.of(RangeSet.below(2)), List.of(), true),
                new Work.Wiring(
                        Work.Protocol.PMIX,
                        false,
                        true,
                        new Recording(true, Recording.Trace.WITH_VALUES),
                        Work.Buffering.LINE),
                time);
        var tap = new Tap(5, 1, 9, 2, 7, 1, true, time, number);
        List<Order> orders = List.of(
                new Order.StartDaemon(number, text, List.of(text), Map.of(text, text)),
                new Order.Plan(
                        work,
                        new Surroundings(
                                text, 7, new Allowance(Map.of(3, new Allowance.Limit(8, -1)), List.of(0, 5), -4)),
                        number),
                new Order.Lend(number, 80, text, time, true),
                new Order.Start(new Launch(4, text, List.of(program), RangeSet.below(2), List.of(List.of(tap)))),
                new Order.Clear(number),
                new Order.Confirm(number),
                new Order.Deliver(Signal.USR1),
                new Order.Flush(1),
                new Order.Credit(1, number),
                new Order.Input(bytes),
                Order.Simple.QUIT);
        List<Report> reports = List.of(
                new Report.HelperEnded(number, text),
                new Report.HelperSaid(number, text),
                new Report.Failed(number, text),
                new Report.Exited(number),
                new Report.Refused(number, text),
                new Report.Cleared(number),
                new Report.Written(new Parcel(
                        1,
                        List.of(
                                new Parcel.Piece(tap, bytes, bytes.length / 3, bytes.length / 2),
                                new Parcel.Piece(tap, bytes, 0, bytes.length)))),
                Report.Simple.DONE);

        check(Order.class, orders, OrderCodec::encode, OrderCodec::decode);
        check(Report.class, reports, ReportCodec::encode, ReportCodec::decode);
    }

    private static boolean holdTheSame(Parcel.Piece one, Parcel.Piece other) {
        return one.tap().equals(other.tap())
                && Arrays.equals(one.bytes(), one.from(), one.to(), other.bytes(), other.from(), other.to());
    }

    private static <T> void check(
            Class<T> type, List<T> samples, Function<T, byte[]> encode, Function<byte[], T> decode) {
        assertThat(samples).hasSameSizeAs(type.getPermittedSubclasses());
        for (T sample : samples) {
            byte[] payload = encode.apply(sample);
            assertThat(decode.apply(payload))
                    .usingRecursiveComparison()
                    .withEqualsForType(CodecsTest::holdTheSame, Parcel.Piece.class)
                    .isEqualTo(sample);
            assertThatThrownBy(() -> decode.apply(Arrays.copyOf(payload, payload.length - 1)))
                    .isInstanceOf(MalformedFrame.class);
        }
    }
}
