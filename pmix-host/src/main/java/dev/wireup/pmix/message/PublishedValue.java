package dev.wireup.pmix.message;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** What the job's names, or a nameserver, keep for a key of PMIx's. With {@code once}, the first lookup removes it. */
public record PublishedValue(boolean once, Proc publisher, Info info) {
    public static PublishedValue decode(String stored) {
        var in = new PayloadReader(stored.getBytes(ISO_8859_1));
        return new PublishedValue(in.flag(), Proc.read(in), Info.read(in));
    }

    public String encode() {
        return new String(
                info.writeTo(publisher.writeTo(new PayloadWriter().flag(once))).toBytes(), ISO_8859_1);
    }
}
