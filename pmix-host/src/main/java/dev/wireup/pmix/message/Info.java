package dev.wireup.pmix.message;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;
import java.util.Optional;

/**
 * A key and a value of one of PMIx's types. Text has one char per byte.
 *
 * @param number a scalar's bits, a process's rank, or the type of an array's items
 * @param data a string's or a blob's bytes, or a process's namespace
 */
public record Info(String key, int type, long number, byte[] data, List<Info> items) {
    public static final int BOOL = 1;
    public static final int STRING = 3;
    public static final int SIZE = 4;
    public static final int UINT16 = 13;
    public static final int UINT32 = 14;
    public static final int FLOAT = 16;
    public static final int PROC = 22;
    public static final int INFO = 24;
    public static final int BYTES = 27;
    /** Its items are a process, a host, a program, a pid and a state. */
    public static final int PROC_INFO = 38;

    public static final int ARRAY = 39;
    public static final int RANK = 40;

    public static final String MEMORY_QUERY = "pmix.qry.mem";
    public static final String CPU_SET = "pmix.cpuset";

    private static final byte[] NOTHING = {};

    public static Info scalar(String key, int type, long number) {
        return new Info(key, type, number, NOTHING, List.of());
    }

    public static Info flag(String key) {
        return scalar(key, BOOL, 1);
    }

    public static Info text(String key, String text) {
        return new Info(key, STRING, 0, text.getBytes(ISO_8859_1), List.of());
    }

    /** For a list in which the place of each says what it is. */
    public static Info text(String text) {
        return text("", text);
    }

    public static Info list(List<Info> items) {
        return array("", INFO, items);
    }

    public static Info bytes(String key, byte[] bytes) {
        return new Info(key, BYTES, 0, bytes, List.of());
    }

    public static Info proc(String key, Proc proc) {
        return new Info(key, PROC, proc.rank(), proc.namespace().getBytes(ISO_8859_1), List.of());
    }

    public static Info array(String key, int itemType, List<Info> items) {
        return new Info(key, ARRAY, itemType, NOTHING, items);
    }

    public static Optional<Info> find(List<Info> infos, String key) {
        return infos.stream().filter(info -> info.key.equals(key)).findFirst();
    }

    /** Empty if there is none. */
    public static String textOf(List<Info> infos, String key) {
        return find(infos, key).map(Info::text).orElse("");
    }

    /** Zero if there is none. */
    public static long numberOf(List<Info> infos, String key) {
        return find(infos, key).map(Info::number).orElse(0L);
    }

    public static Info read(PayloadReader in) {
        return new Info(in.text(), in.number(), in.wide(), in.bytes(), in.list(() -> read(in)));
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        return out.text(key).number(type).wide(number).bytes(data).list(items, item -> item.writeTo(out));
    }

    /** As a directive: any but a boolean that is false. */
    public boolean isSet() {
        return type != BOOL || number != 0;
    }

    public String text() {
        return new String(data, ISO_8859_1);
    }

    public Proc proc() {
        return new Proc(text(), (int) number);
    }
}
