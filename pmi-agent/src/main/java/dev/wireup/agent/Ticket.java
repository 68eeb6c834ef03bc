package dev.wireup.agent;

import dev.wireup.agent.step.StepIdentity;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;

/**
 * What a node needs to join a step: which step, where its root listens, and the secret. Its text is a stored format,
 * so it starts with a version.
 */
public record Ticket(StepIdentity step, InetSocketAddress root, String secret) {
    private static final String FORMAT = "wireup-ticket";
    private static final String VERSION = "1";
    private static final int FIELDS = 8;

    /** Errors never quote the text, which holds the secret. */
    public static Ticket parse(String text) {
        String[] fields = text.strip().split("/", FIELDS + 1);
        if (fields.length < 2 || !fields[0].equals(FORMAT)) {
            throw new IllegalArgumentException("this is not a Wireup ticket");
        }
        if (!fields[1].equals(VERSION)) {
            throw new IllegalArgumentException("the ticket is not of version " + VERSION + ", which this Wireup reads");
        }
        try {
            var step = new StepIdentity(Integer.parseInt(fields[2]), fields[3], Integer.parseInt(fields[4]));
            InetAddress address = InetAddress.getByAddress(HexFormat.of().parseHex(fields[5]));
            if (fields.length == FIELDS && step.size() > 0 && step.size() <= RangeSet.LIMIT && !fields[7].isEmpty()) {
                return new Ticket(step, new InetSocketAddress(address, Integer.parseInt(fields[6])), fields[7]);
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException | IOException e) {
            throw damaged();
        }
        throw damaged();
    }

    public String encode() {
        return String.join(
                "/",
                FORMAT,
                VERSION,
                Integer.toString(step.id()),
                step.name(),
                Integer.toString(step.size()),
                HexFormat.of().formatHex(root.getAddress().getAddress()),
                Integer.toString(root.getPort()),
                secret);
    }

    @Override
    public String toString() {
        return "the ticket of " + step.name();
    }

    private static IllegalArgumentException damaged() {
        return new IllegalArgumentException("the ticket is damaged");
    }
}
