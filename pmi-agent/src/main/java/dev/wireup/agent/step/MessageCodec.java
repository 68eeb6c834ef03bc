package dev.wireup.agent.step;

import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** Messages as payloads. A change here needs a new tree version, which the link's handshake compares. */
public final class MessageCodec {
    private MessageCodec() {}

    public static byte[] encode(Message message) {
        var out = new PayloadWriter();
        if (message instanceof Message.Join join) {
            out.text("join").text(join.host()).ranges(join.ranks());
        } else if (message instanceof Message.Left left) {
            out.text("left").number(left.rank()).choice(left.departure());
            out.list(left.entered(), round -> round.writeTo(out));
        } else if (message instanceof Message.Exited exited) {
            out.text("exited").number(exited.rank());
            out.number(exited.exit().code()).number(exited.exit().signal()).choice(exited.departure());
        } else if (message instanceof Message.Missed missed) {
            out.text("missed").number(missed.rank()).text(missed.place());
        } else if (message instanceof Message.Query query) {
            out.text("query").number(query.rank());
            out.choice(query.operation()).text(query.subject()).text(query.detail());
        } else if (message instanceof Message.Failed failed) {
            Failure failure = failed.failure();
            out.text("failed").number(failure.rank()).text(failure.host());
            out.number(failure.exitStatus()).text(failure.message()).choice(failure.kind());
        } else if (message instanceof Message.Welcome welcome) {
            SpawnContext spawnContext = welcome.spawnContext();
            out.text("welcome").flag(welcome.directModex());
            out.number(spawnContext.universeSize()).text(spawnContext.parent()).pairs(spawnContext.preput());
        } else if (message instanceof Message.Reached reached) {
            out.text("reached").choice(reached.stage());
        } else if (message instanceof Message.Spawn spawn) {
            out.text("spawn").number(spawn.rank());
            out.list(spawn.request().programs(), program -> {
                out.number(program.ranks()).list(program.command(), out::text).pairs(program.info());
            });
            out.pairs(spawn.request().preput());
        } else if (message instanceof Message.Rejected rejected) {
            out.text("rejected").text(rejected.reason());
        } else if (message instanceof Message.Complete complete) {
            complete.layout().writeTo(out.text("complete"));
        } else if (message instanceof Message.Fetch fetch) {
            fetch.put().writeTo(out.text("fetch"));
        } else if (message instanceof Message.WhoHasArrived question) {
            question.round().writeTo(out.text("arrived"));
        } else if (message instanceof Message.WhoIsDying) {
            out.text("dying");
        } else if (message instanceof Message.Withdrawal withdrawal) {
            withdrawal.round().writeTo(out.text("withdrawal"));
        } else if (message instanceof Message.Lost lost) {
            out.text("lost").choice(lost.rule()).ranges(lost.ranks());
        } else if (message instanceof Message.Broken broken) {
            out.text("broken").text(broken.collective());
        } else if (message instanceof Message.Dismissed) {
            out.text("dismissed");
        }
        return out.toBytes();
    }

    public static Message decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return switch (in.text()) {
            case "join" -> new Message.Join(in.text(), in.ranges());
            case "left" ->
                new Message.Left(in.number(), in.choice(Departure.values()), in.list(() -> GatherId.read(in)));
            case "exited" ->
                new Message.Exited(in.number(), new Exit(in.number(), in.number()), in.choice(Departure.values()));
            case "missed" -> new Message.Missed(in.number(), in.text());
            case "query" -> new Message.Query(in.number(), in.choice(Message.Operation.values()), in.text(), in.text());
            case "failed" -> new Message.Failed(failure(in));
            case "welcome" -> new Message.Welcome(in.flag(), new SpawnContext(in.number(), in.text(), in.pairs()));
            case "reached" -> new Message.Reached(in.choice(Stage.values()));
            case "spawn" -> new Message.Spawn(in.number(), new Request.Spawn(in.list(() -> program(in)), in.pairs()));
            case "rejected" -> new Message.Rejected(in.text());
            case "complete" -> new Message.Complete(Layout.read(in));
            case "fetch" -> new Message.Fetch(KeyVersion.read(in));
            case "arrived" -> new Message.WhoHasArrived(GatherId.read(in));
            case "dying" -> new Message.WhoIsDying();
            case "withdrawal" -> new Message.Withdrawal(GatherId.read(in));
            case "lost" -> new Message.Lost(in.choice(OnLoss.values()), in.ranges());
            case "broken" -> new Message.Broken(in.text());
            case "dismissed" -> new Message.Dismissed();
            default -> throw new MalformedFrame("it sent an unknown message");
        };
    }

    private static Failure failure(PayloadReader in) {
        return new Failure(in.number(), in.text(), in.number(), in.text(), in.choice(Failure.Kind.values()));
    }

    private static Request.Program program(PayloadReader in) {
        return new Request.Program(in.number(), in.list(in::text), in.pairs());
    }
}
