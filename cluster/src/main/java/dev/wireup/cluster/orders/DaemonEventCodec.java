package dev.wireup.cluster.orders;

import dev.wireup.node.output.OutputBatch;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** Reports as payloads. A daemon serves only a launcher of its own version. */
public final class DaemonEventCodec {
    private DaemonEventCodec() {}

    public static byte[] encode(DaemonEvent report) {
        if (report instanceof DaemonEvent.Written written) {
            return encode(written.batch());
        }
        var out = new PayloadWriter();
        if (report instanceof DaemonEvent.LaunchProcessEnded ended) {
            out.text("helper").number(ended.member()).text(ended.why());
        } else if (report instanceof DaemonEvent.LaunchProcessPrinted said) {
            out.text("said").number(said.member()).text(said.words());
        } else if (report instanceof DaemonEvent.Warned warned) {
            out.text("warned").text(warned.text());
        } else if (report instanceof DaemonEvent.Failed failed) {
            Cause cause = failed.cause();
            out.text("failed").text(cause.kind()).number(cause.status()).text(cause.message());
            out.number(cause.step()).number(cause.rank()).text(cause.host()).number(cause.signal());

        } else if (report instanceof DaemonEvent.Simple simple) {
            out.text("simple").choice(simple);
        }
        return out.toBytes();
    }

    private static byte[] encode(OutputBatch batch) {
        boolean hasRoom = batch.room().length > 0;
        var out = hasRoom ? new PayloadWriter(batch.room()) : new PayloadWriter();
        out.text("written").number(batch.pump()).number(batch.credit());
        out.list(batch.pieces(), piece -> piece.writeTo(out));
        return (hasRoom ? out.padded() : out).toBytes();
    }

    public static DaemonEvent decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return switch (in.text()) {
            case "written" ->
                new DaemonEvent.Written(
                        new OutputBatch(in.number(), in.number(), in.list(() -> OutputBatch.Piece.read(in)), payload));
            case "helper" -> new DaemonEvent.LaunchProcessEnded(in.number(), in.text());
            case "said" -> new DaemonEvent.LaunchProcessPrinted(in.number(), in.text());
            case "warned" -> new DaemonEvent.Warned(in.text());
            case "failed" ->
                new DaemonEvent.Failed(
                        new Cause(in.text(), in.number(), in.text(), in.number(), in.number(), in.text(), in.number()));

            case "simple" -> in.choice(DaemonEvent.Simple.values());
            default -> throw new MalformedFrame("it sent an unknown report");
        };
    }
}
