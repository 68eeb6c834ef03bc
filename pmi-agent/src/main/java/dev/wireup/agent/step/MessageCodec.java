package dev.wireup.agent.step;

import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.ArrayList;
import java.util.List;

/** Messages as payloads. A change here needs a new tree version, which the link's handshake compares. */
public final class MessageCodec {
    private MessageCodec() {}

    public static byte[] encode(Message message) {
        var out = new PayloadWriter();
        if (message instanceof Message.Join join) {
            out.text("join").text(join.host()).ranges(join.ranks());
        } else if (message instanceof Message.Left left) {
            out.text("left").number(left.rank()).choice(left.departure());
            for (GatherId round : left.entered()) {
                round.writeTo(out);
            }
        } else if (message instanceof Message.Exited exited) {
            out.text("exited").number(exited.rank());
            out.number(exited.exit().code()).number(exited.exit().signal()).choice(exited.departure());
        } else if (message instanceof Message.Missed missed) {
            out.text("missed").number(missed.rank()).text(missed.place());
        } else if (message instanceof Message.Query query) {
            out.text("query").number(query.id()).number(query.rank());
            out.choice(query.operation()).text(query.subject()).text(query.detail());
        } else if (message instanceof Message.Failed failed) {
            Failure failure = failed.failure();
            out.text("failed").number(failure.rank()).text(failure.host());
            out.number(failure.exitStatus()).text(failure.message()).text(failure.kind());
        } else if (message instanceof Message.Welcome welcome) {
            Heritage heritage = welcome.heritage();
            out.text("welcome").flag(welcome.directModex());
            out.number(heritage.universeSize()).text(heritage.parent()).pairs(heritage.preput());
        } else if (message instanceof Message.Reached reached) {
            out.text("reached").choice(reached.stage());
        } else if (message instanceof Message.Spawn spawn) {
            out.text("spawn").number(spawn.id()).number(spawn.rank());
            out.list(
                    spawn.request().programs(),
                    program -> out.number(program.ranks())
                            .list(program.command(), out::text)
                            .pairs(program.info()));
            out.pairs(spawn.request().preput());
        } else if (message instanceof Message.Rejected rejected) {
            out.text("rejected").text(rejected.reason());
        } else if (message instanceof Message.Complete complete) {
            out.text("complete");
            for (Layout.Node node : complete.layout().nodes()) {
                out.number(node.member()).text(node.host()).ranges(node.ranks());
            }
        } else if (message instanceof Message.Answer answer) {
            out.text("answer").number(answer.id()).flag(answer.granted()).text(answer.text());
        } else if (message instanceof Message.Fetch fetch) {
            fetch.put().writeTo(out.text("fetch"));
        } else if (message instanceof Message.Fetched fetched) {
            fetched.put().writeTo(out.text("fetched")).flag(fetched.found()).text(fetched.value());
        } else if (message instanceof Message.RollCall call) {
            call.round().writeTo(out.text("roll"));
        } else if (message instanceof Message.Absent absent) {
            absent.round().writeTo(out.text("absent")).ranges(absent.ranks());
        } else if (message instanceof Message.DeathCheck check) {
            out.text("check").number(check.id());
        } else if (message instanceof Message.Dying dying) {
            out.text("dying").number(dying.id()).ranges(dying.ranks());
        } else if (message instanceof Message.Withdrawal withdrawal) {
            withdrawal.round().writeTo(out.text("withdrawal"));
        } else if (message instanceof Message.Dismissed) {
            out.text("dismissed");
        }
        return out.toBytes();
    }

    public static Message decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return switch (in.text()) {
            case "join" -> new Message.Join(in.text(), in.ranges());
            case "left" -> new Message.Left(in.number(), in.choice(Departure.values()), rounds(in));
            case "exited" ->
                new Message.Exited(in.number(), new Exit(in.number(), in.number()), in.choice(Departure.values()));
            case "missed" -> new Message.Missed(in.number(), in.text());
            case "query" ->
                new Message.Query(
                        in.number(), in.number(), in.choice(Message.Operation.values()), in.text(), in.text());
            case "failed" -> new Message.Failed(new Failure(in.number(), in.text(), in.number(), in.text(), in.text()));
            case "welcome" -> new Message.Welcome(in.flag(), new Heritage(in.number(), in.text(), in.pairs()));
            case "reached" -> new Message.Reached(in.choice(Stage.values()));
            case "spawn" ->
                new Message.Spawn(
                        in.number(),
                        in.number(),
                        new Request.Spawn(
                                in.list(() -> new Request.Program(in.number(), in.list(in::text), in.pairs())),
                                in.pairs()));
            case "rejected" -> new Message.Rejected(in.text());
            case "complete" -> new Message.Complete(layout(in));
            case "answer" -> new Message.Answer(in.number(), in.flag(), in.text());
            case "fetch" -> new Message.Fetch(KeyVersion.read(in));
            case "fetched" -> new Message.Fetched(KeyVersion.read(in), in.flag(), in.text());
            case "roll" -> new Message.RollCall(GatherId.read(in));
            case "absent" -> new Message.Absent(GatherId.read(in), in.ranges());
            case "check" -> new Message.DeathCheck(in.number());
            case "dying" -> new Message.Dying(in.number(), in.ranges());
            case "withdrawal" -> new Message.Withdrawal(GatherId.read(in));
            case "dismissed" -> new Message.Dismissed();
            default -> throw new MalformedFrame("it sent an unknown message");
        };
    }

    private static List<GatherId> rounds(PayloadReader in) {
        var rounds = new ArrayList<GatherId>();
        while (in.hasMore()) {
            rounds.add(GatherId.read(in));
        }
        return rounds;
    }

    private static Layout layout(PayloadReader in) {
        var nodes = new ArrayList<Layout.Node>();
        while (in.hasMore()) {
            nodes.add(new Layout.Node(in.number(), in.text(), in.ranges()));
        }
        return new Layout(List.copyOf(nodes));
    }
}
