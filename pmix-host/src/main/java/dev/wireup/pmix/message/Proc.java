package dev.wireup.pmix.message;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** A process, or with {@link #ALL} every process of a namespace. A step's namespace is its kvsname. */
public record Proc(String namespace, int rank) {
    public static final int ALL = -2;
    public static final Proc NOBODY = new Proc("", ALL);

    public static Proc all(String namespace) {
        return new Proc(namespace, ALL);
    }

    public static Proc read(PayloadReader in) {
        return new Proc(in.text(), in.number());
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        return out.text(namespace).number(rank);
    }
}
