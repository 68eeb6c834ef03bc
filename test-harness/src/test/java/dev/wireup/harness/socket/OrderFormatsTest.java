package dev.wireup.harness.socket;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.orders.OrderCodec;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.output.OutputBatch;
import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.CpuChoice;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Memory;
import dev.wireup.supervisor.binding.PinDomains;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Staging;
import dev.wireup.tree.RangeSet;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What the launcher and its daemons say has the bytes of the tree's version too. */
class OrderFormatsTest {
    private static final Duration TIME = Duration.ofSeconds(2);
    private static final byte[] DATA = {1, 2, 3};
    private static final StreamRoute ROUTE = new StreamRoute(1, 2, 3, 2, 5, 1, true, TIME, 6);
    private static final LaunchSpec.Program PROGRAM = new LaunchSpec.Program(
            2, List.of("app", "-v"), "dir", "path", Optional.of(Set.of("A")), Map.of("B", "b"), "set", List.of("C*"));

    private static final Scope SCOPE = new Scope("xml", true, RangeSet.below(2), Level.CORE, RangeSet.only(5));

    private static GoldenBytes golden(String format) throws ReflectiveOperationException {
        Field version = Class.forName("dev.wireup.tree.link.Handshake").getDeclaredField("VERSION");
        version.setAccessible(true);
        return new GoldenBytes(version.getShort(null), format);
    }

    @Test
    void orders() throws Exception {
        var cores = new Binding.Group(Level.CORE, 2);
        var rule = new Binding.Rule(
                new Binding.Group(Level.SOCKET, 1),
                3,
                cores,
                Level.HWTHREAD,
                Binding.Overload.REFUSE,
                Binding.Order.IN_TURN,
                Level.NUMA,
                true);
        var launch = new LaunchSpec(
                List.of(PROGRAM),
                Map.of("A", "a"),
                RangeSet.only(1),
                new Binding(
                        rule,
                        SCOPE,
                        new Memory(Memory.Mode.BIND, RangeSet.only(1)),
                        new Binding.Gpus(2, 1, true),
                        false),
                new LaunchSpec.RankOptions(
                        LaunchSpec.Protocol.PMIX,
                        false,
                        true,
                        new Recording(true, Recording.Trace.WITH_VALUES, Recording.Hold.IN_INIT),
                        LaunchSpec.Buffering.LINE),
                TIME,
                new Staging(List.of("in"), true, false, "tmp"));
        var shell = new ShellState(
                "home", 18, new ResourceLimits(Map.of(3, new ResourceLimits.Limit(8, -1)), List.of(0, 5), -4));
        GoldenBytes golden = golden("orders");

        FormatsTest.addAll(
                golden,
                Order.class,
                OrderCodec::encode,
                List.of(
                        new Order.StartDaemon(2, "b", List.of("ssh"), Map.of("A", "a")),
                        new Order.JoinJob(80, "nonce", TIME, true),
                        new Order.Plan(launch, shell, 512),
                        new Order.Start(new NodeShare(
                                1, "ticket", List.of(PROGRAM), RangeSet.below(2), List.of(List.of(ROUTE)))),
                        new Order.Describe("dir", List.of(1), SCOPE),
                        new Order.Confirm(1),
                        new Order.Clear(1),
                        new Order.Deliver(Signal.USR1),
                        new Order.Flush(1),
                        new Order.Credit(1, 9),
                        new Order.Input(DATA),
                        new Order.FilePiece("/tmp", 1, 0644, DATA),
                        Order.Simple.QUIT));
        FormatsTest.addNames(
                golden,
                Order.Simple.values(),
                Signal.values(),
                LaunchSpec.Protocol.values(),
                LaunchSpec.Buffering.values(),
                Recording.Trace.values(),
                Level.values(),
                Binding.Overload.values(),
                Binding.Order.values(),
                CpuChoice.Simple.values(),
                PinDomains.Order.values(),
                Memory.Mode.values());
        golden.assertUnchanged();
    }

    @Test
    void daemonEvents() throws Exception {
        GoldenBytes golden = golden("daemon-events");

        FormatsTest.addAll(
                golden,
                DaemonEvent.class,
                DaemonEventCodec::encode,
                List.of(
                        new DaemonEvent.LaunchProcessEnded(2, "why"),
                        new DaemonEvent.LaunchProcessPrinted(2, "words"),
                        new DaemonEvent.Failed(new Cause("exit", 3, "message", 1, 2, "a", 4)),
                        new DaemonEvent.Written(
                                new OutputBatch(1, 9, List.of(new OutputBatch.Piece(ROUTE, DATA, 1, 3)), new byte[0])),
                        DaemonEvent.Simple.DONE,
                        new DaemonEvent.Warned("text")));
        FormatsTest.addNames(golden, DaemonEvent.Simple.values());
        golden.assertUnchanged();
    }
}
