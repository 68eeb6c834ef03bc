package dev.wireup.protocol;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one client's bytes into requests, wherever the reads happen to end. It starts in PMI-1 and follows each
 * {@code init}; a frame that starts with {@code cmd=} or {@code mcmd=} is PMI-1 at any time.
 */
public final class RequestDecoder {
    private static final int USUAL_BYTES = 512;
    private static final String END_OF_BLOCK = "\nendcmd\n";

    private byte[] bytes = new byte[USUAL_BYTES];
    private int start;
    private int end;
    /** How much of the frame at {@link #start} is known to hold no terminator. */
    private int searched;

    private boolean lengthPrefixed;
    private @Nullable SpawnParser spawn;

    /** Takes all of {@code input}. Memory stays bounded if the caller drains {@link #next} before appending more. */
    public void append(ByteBuffer input) {
        int count = input.remaining();
        if (end + count > bytes.length) {
            int kept = end - start;
            byte[] target = kept + count > bytes.length ? new byte[Math.max(kept + count, 2 * kept)] : bytes;
            System.arraycopy(bytes, start, target, 0, kept);
            bytes = target;
            start = 0;
            end = kept;
        }
        input.get(bytes, end, count);
        end += count;
    }

    /** The next whole request, or null when more bytes are needed. */
    public @Nullable Call next() throws FramingException {
        while (start < end) {
            if (mayStartWith("cmd=")) {
                return line();
            }
            if (!mayStartWith("mcmd=")) {
                return prefixedBody();
            }
            int length = lengthBefore(END_OF_BLOCK);
            if (length < 0) {
                return null;
            }
            spawn = spawn == null ? new SpawnParser() : spawn;
            Call call = Pmi1Codec.parseBlock(bytes, start, start + length, spawn);
            consume(length + END_OF_BLOCK.length());
            if (call != null) {
                spawn = null;
                return call;
            }
        }
        return null;
    }

    private @Nullable Call line() throws FramingException {
        int length = lengthBefore("\n");
        if (length < 0) {
            return null;
        }
        Call call = Pmi1Codec.parseLine(bytes, start, start + length);
        consume(length + 1);
        if (call.request() instanceof Request.Init init && init.negotiate().accepted()) {
            lengthPrefixed = init.version() == 2;
        }
        return call;
    }

    private @Nullable Call prefixedBody() throws FramingException {
        if (!lengthPrefixed) {
            throw new FramingException("broke PMI-1's framing: a request starts with \"cmd=\", not " + quoted(16));
        }
        int available = Math.min(end - start, Pmi2Codec.PREFIX_BYTES);
        String digits = text(start, available).strip();
        boolean whole = available == Pmi2Codec.PREFIX_BYTES;
        if (!isDigits(digits) || (whole && digits.isEmpty())) {
            throw new FramingException("broke PMI-2's framing: " + quoted(available) + " is not a length prefix");
        }
        if (!whole) {
            return null;
        }
        int length = Integer.parseInt(digits);
        if (length > Limits.REQUEST_BYTES) {
            throw tooLong();
        }
        if (end - start - available < length) {
            return null;
        }
        Call call = Pmi2Codec.parse(bytes, start + available, start + available + length);
        consume(available + length);
        return call;
    }

    /** The length of the frame that ends with this terminator, or -1 if that has not come. */
    private int lengthBefore(String terminator) throws FramingException {
        int stop = start + Math.min(end - start - terminator.length(), Limits.REQUEST_BYTES) + 1;
        int at = start + searched;
        while ((at = ByteStrings.indexOf(bytes, '\n', at, stop)) < stop) {
            if (ByteStrings.matches(bytes, at, terminator, terminator.length())) {
                return at - start;
            }
            at++;
        }
        searched = at - start;
        if (searched > Limits.REQUEST_BYTES) {
            throw tooLong();
        }
        return -1;
    }

    private void consume(int count) {
        start += count;
        searched = 0;
        if (start == end) {
            start = 0;
            end = 0;
            if (bytes.length > USUAL_BYTES) {
                bytes = new byte[USUAL_BYTES];
            }
        }
    }

    private boolean mayStartWith(String prefix) {
        return ByteStrings.matches(bytes, start, prefix, Math.min(prefix.length(), end - start));
    }

    private static boolean isDigits(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < '0' || text.charAt(i) > '9') {
                return false;
            }
        }
        return true;
    }

    private String text(int offset, int count) {
        return ByteStrings.of(bytes, offset, offset + count);
    }

    private String quoted(int most) {
        return '"' + ByteStrings.readable(text(start, Math.min(most, end - start))) + '"';
    }

    private static FramingException tooLong() {
        return new FramingException(
                "sent a PMI request whose length exceeds the limit of " + Limits.REQUEST_BYTES + " bytes");
    }
}
