package dev.wireup.cluster.orders;

import dev.wireup.node.context.ShellState;
import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Staging;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Orders as payloads. A daemon serves only a launcher of its own version. */
public final class OrderCodec {
    private OrderCodec() {}

    public static byte[] encode(Order order) {
        var out = new PayloadWriter();
        if (order instanceof Order.Credit credit) {
            out.text("credit").number(credit.pump()).number(credit.weight());
        } else if (order instanceof Order.Input input) {
            out.text("input").bytes(input.bytes());
        } else if (order instanceof Order.StartDaemon start) {
            out.text("daemon").number(start.member()).text(start.host()).list(start.command(), out::text);
            out.pairs(start.environment());
        } else if (order instanceof Order.JoinJob join) {
            out.text("lend").number(join.port()).text(join.nonce());
            out.duration(join.patience()).flag(join.besideCaller());
        } else if (order instanceof Order.Plan plan) {
            write(out.text("plan"), plan.launch());
            write(out, plan.shell());
            out.number(plan.window());
        } else if (order instanceof Order.Start start) {
            NodeShare share = start.share();
            write(out.text("start").number(share.step()).text(share.ticket()), share.programs());
            out.ranges(share.ranks()).list(share.routes(), routes -> out.list(routes, route -> route.writeTo(out)));
            out.flag(share.binding().isPresent());
            share.binding().ifPresent(binding -> binding.writeTo(out));
        } else if (order instanceof Order.Describe describe) {
            describe.scope()
                    .writeTo(out.text("describe").text(describe.directory()).list(describe.cpus(), out::number));
        } else if (order instanceof Order.Confirm confirm) {
            out.text("confirm").number(confirm.step());
        } else if (order instanceof Order.Clear clear) {
            out.text("clear").number(clear.step());
        } else if (order instanceof Order.Deliver deliver) {
            out.text("signal").choice(deliver.signal());
        } else if (order instanceof Order.FilePiece piece) {
            out.text("file")
                    .text(piece.sessionRoot())
                    .number(piece.number())
                    .number(piece.mode())
                    .bytes(piece.bytes());
        } else if (order instanceof Order.Flush flush) {
            out.text("flush").number(flush.pump());
        } else if (order instanceof Order.Simple simple) {
            out.text("simple").choice(simple);
        }
        return out.toBytes();
    }

    public static Order decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return switch (in.text()) {
            case "credit" -> new Order.Credit(in.number(), in.number());
            case "input" -> new Order.Input(in.bytes());
            case "daemon" -> new Order.StartDaemon(in.number(), in.text(), in.list(in::text), in.pairs());
            case "lend" -> new Order.JoinJob(in.number(), in.text(), in.duration(), in.flag());
            case "plan" -> new Order.Plan(launch(in), shell(in), in.number());
            case "start" ->
                new Order.Start(new NodeShare(
                        in.number(),
                        in.text(),
                        programs(in),
                        in.ranges(),
                        in.list(() -> in.list(() -> StreamRoute.read(in))),
                        in.flag() ? Optional.of(Binding.read(in)) : Optional.empty()));
            case "describe" -> new Order.Describe(in.text(), in.list(in::number), Scope.read(in));
            case "confirm" -> new Order.Confirm(in.number());
            case "clear" -> new Order.Clear(in.number());
            case "signal" -> new Order.Deliver(in.choice(Signal.values()));
            case "file" -> new Order.FilePiece(in.text(), in.number(), in.number(), in.bytes());
            case "flush" -> new Order.Flush(in.number());
            case "simple" -> in.choice(Order.Simple.values());
            default -> throw new MalformedFrame("it sent an unknown order");
        };
    }

    private static void write(PayloadWriter out, List<LaunchSpec.Program> programs) {
        out.list(programs, program -> {
            out.number(program.ranks())
                    .list(program.arguments(), out::text)
                    .text(program.directory())
                    .text(program.path());
            out.flag(program.passed().isPresent());
            program.passed().ifPresent(names -> out.list(names, out::text));
            out.pairs(program.assigned()).text(program.pset()).list(program.withheld(), out::text);
        });
    }

    private static void write(PayloadWriter out, LaunchSpec launch) {
        write(out, launch.programs());
        out.pairs(launch.environment());
        launch.binding().writeTo(out.ranges(launch.stdinRanks()));
        LaunchSpec.RankOptions options = launch.options();
        out.choice(options.protocol()).flag(options.pmiPort()).flag(options.tools());
        out.flag(options.recording().records()).choice(options.recording().trace());
        out.choice(options.recording().hold());
        out.choice(options.buffering()).duration(launch.grace());
        launch.staging().writeTo(out);
    }

    private static List<LaunchSpec.Program> programs(PayloadReader in) {
        return in.list(() -> new LaunchSpec.Program(
                in.number(),
                in.list(in::text),
                in.text(),
                in.text(),
                in.flag() ? Optional.of(new LinkedHashSet<>(in.list(in::text))) : Optional.empty(),
                in.pairs(),
                in.text(),
                in.list(in::text)));
    }

    private static LaunchSpec launch(PayloadReader in) {
        return new LaunchSpec(
                programs(in),
                in.pairs(),
                in.ranges(),
                Binding.read(in),
                new LaunchSpec.RankOptions(
                        in.choice(LaunchSpec.Protocol.values()),
                        in.flag(),
                        in.flag(),
                        new Recording(
                                in.flag(), in.choice(Recording.Trace.values()), in.choice(Recording.Hold.values())),
                        in.choice(LaunchSpec.Buffering.values())),
                in.duration(),
                Staging.read(in));
    }

    private static void write(PayloadWriter out, ShellState shell) {
        out.text(shell.directory()).number(shell.umask());
        ResourceLimits resources = shell.resources();
        out.list(resources.limits().keySet(), resource -> {
            ResourceLimits.Limit limit = resources.limitOn(resource);
            out.number(resource).wide(limit.soft()).wide(limit.hard());
        });
        out.list(resources.cpus(), out::number).number(resources.nice());
    }

    private static ShellState shell(PayloadReader in) {
        String directory = in.text();
        int umask = in.number();
        var limits = new LinkedHashMap<Integer, ResourceLimits.Limit>();
        in.list(() -> Map.entry(in.number(), new ResourceLimits.Limit(in.wide(), in.wide())))
                .forEach(limit -> limits.put(limit.getKey(), limit.getValue()));
        return new ShellState(directory, umask, new ResourceLimits(limits, in.list(in::number), in.number()));
    }
}
