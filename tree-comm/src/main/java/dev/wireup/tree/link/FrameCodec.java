package dev.wireup.tree.link;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import java.util.List;

/** Frames as bytes. A change here needs a new version in {@link Handshake}. */
public final class FrameCodec {
    private static final byte[] NOTHING = {};

    /** A frame's fields, and its payload apart, so that every link can queue a large one without a copy. */
    public record Encoded(byte[] head, byte[] body) {}

    private FrameCodec() {}

    public static Encoded encode(Frame frame) {
        var out = new PayloadWriter();
        byte[] body = NOTHING;
        if (frame instanceof Frame.Contribution contribution) {
            write(out.text("C"), contribution);
        } else if (frame instanceof Frame.Result result) {
            result.id().writeTo(out.text("R").number(result.channel())).ranges(result.recipients());
            body = result.data();
        } else if (frame instanceof Frame.Up up) {
            body = write(out.text("U").number(up.member()).number(up.sequence()), up.envelope());
        } else if (frame instanceof Frame.Down down) {
            out.text("D")
                    .list(down.addressees(), each -> out.number(each.member()).number(each.sequence()));
            body = write(out, down.envelope());
        } else if (frame instanceof Frame.Receipt receipt) {
            out.text("receipt").number(receipt.member()).choice(receipt.of()).number(receipt.next());
        } else if (frame instanceof Frame.Ping) {
            out.text("ping");
        } else if (frame instanceof Frame.Register register) {
            out.text("register").text(register.name());
        } else if (frame instanceof Frame.Welcome welcome) {
            out.text("welcome").number(welcome.member()).number(welcome.shape().fanOut());
            welcome.ports().writeTo(out.duration(welcome.timeout()));
        } else if (frame instanceof Frame.Refusal refusal) {
            out.text("refusal").text(refusal.reason());
        } else if (frame instanceof Frame.Place place) {
            out.text("place").bytes(place.contact());
        } else if (frame instanceof Frame.Attach attach) {
            out.text("attach").number(attach.member()).bytes(attach.contact());
        } else if (frame instanceof Frame.Resume) {
            out.text("resume");
        }
        return new Encoded(out.toBytes(), body);
    }

    public static Frame decode(Encoded encoded) {
        var in = new PayloadReader(encoded.head());
        byte[] body = encoded.body();
        return switch (in.text()) {
            case "C" -> contribution(in);
            case "R" -> new Frame.Result(in.number(), GatherId.read(in), in.ranges(), body);
            case "U" -> new Frame.Up(in.number(), in.number(), envelope(in, body));
            case "D" ->
                new Frame.Down(in.list(() -> new Frame.Addressee(in.number(), in.number())), envelope(in, body));
            case "receipt" -> new Frame.Receipt(in.number(), in.choice(Lane.values()), in.number());
            case "ping" -> new Frame.Ping();
            case "register" -> new Frame.Register(in.text());
            case "welcome" -> welcome(in);
            case "refusal" -> new Frame.Refusal(in.text());
            case "place" -> new Frame.Place(in.bytes());
            case "attach" -> new Frame.Attach(in.number(), in.bytes());
            case "resume" -> new Frame.Resume();
            default -> throw new MalformedFrame("it sent an unknown frame");
        };
    }

    private static void write(PayloadWriter out, Frame.Contribution contribution) {
        contribution.id().writeTo(out.number(contribution.channel()));
        out.ranges(contribution.participants()).number(contribution.sender());
        // The parts come last, so that a large one fills the writer's array exactly and is not copied again.
        out.flag(contribution.repeated());
        out.list(contribution.parts(), part -> out.number(part.member()).bytes(part.bytes()));
    }

    private static Frame contribution(PayloadReader in) {
        int channel = in.number();
        GatherId id = GatherId.read(in);
        RangeSet participants = in.ranges();
        int sender = in.number();
        boolean repeated = in.flag();
        List<Frame.Part> parts = in.list(() -> new Frame.Part(in.number(), in.bytes()));
        return new Frame.Contribution(channel, id, participants, sender, parts, repeated);
    }

    private static byte[] write(PayloadWriter out, Envelope envelope) {
        out.number(envelope.channel())
                .choice(envelope.lane())
                .choice(envelope.kind())
                .number(envelope.question());
        return envelope.payload();
    }

    private static Frame welcome(PayloadReader in) {
        int member = in.number();
        int fanOut = in.number();
        if (member <= Shape.ROOT || member >= RangeSet.LIMIT || fanOut < 0) {
            throw new MalformedFrame("it gave this node a place that no tree has");
        }
        return new Frame.Welcome(member, new Shape(fanOut), in.duration(), PortRange.read(in));
    }

    private static Envelope envelope(PayloadReader in, byte[] body) {
        return new Envelope(
                in.number(), in.choice(Lane.values()), in.choice(Envelope.Kind.values()), in.number(), body);
    }
}
