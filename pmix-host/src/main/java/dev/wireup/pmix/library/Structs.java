package dev.wireup.pmix.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.kenai.jffi.MemoryIO;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.Proc;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** Copies PMIx's structures out of C's memory. */
final class Structs {
    static final MemoryIO MEMORY = MemoryIO.getInstance();
    static final int PROC_BYTES = 260;
    static final int PROC_RANK = 256;
    static final int INFO_BYTES = 552;
    static final int INFO_VALUE = 520;
    static final int VALUE_DATA = 8;

    private static final int APP_BYTES = 56;
    private static final int QUERY_BYTES = 24;

    private Structs() {}

    static byte[] bytes(long address, long count) {
        byte[] bytes = new byte[address == 0 ? 0 : Math.toIntExact(count)];
        MEMORY.getByteArray(address, bytes, 0, bytes.length);
        return bytes;
    }

    static String string(long address) {
        return address == 0 ? "" : new String(MEMORY.getZeroTerminatedByteArray(address), ISO_8859_1);
    }

    /** From a list that ends with a null pointer. */
    static List<Info> strings(long address) {
        var strings = new ArrayList<Info>();
        for (long at = address; at != 0 && MEMORY.getAddress(at) != 0; at += Long.BYTES) {
            strings.add(Info.text(string(MEMORY.getAddress(at))));
        }
        return strings;
    }

    static Proc proc(long address) {
        return address == 0 ? Proc.NOBODY : new Proc(string(address), MEMORY.getInt(address + PROC_RANK));
    }

    static List<Proc> procs(long address, long count) {
        return each(address, count, PROC_BYTES, Structs::proc);
    }

    /** Those of a type that holds pointers which we do not know are left out. */
    static List<Info> infos(long address, long count) {
        List<Info> infos = each(address, count, INFO_BYTES, at -> value(string(at), at + INFO_VALUE));
        infos.removeIf(info -> info.type() == 0);
        return infos;
    }

    /** Each app is its command, arguments, variables, directory, size and directives. */
    static List<Info> apps(long address, long count) {
        return each(address, count, APP_BYTES, Structs::app);
    }

    private static Info app(long at) {
        return Info.list(List.of(
                Info.text(string(MEMORY.getAddress(at))),
                Info.list(strings(MEMORY.getAddress(at + 8))),
                Info.list(strings(MEMORY.getAddress(at + 16))),
                Info.text(string(MEMORY.getAddress(at + 24))),
                Info.scalar("", Info.UINT32, MEMORY.getInt(at + 32)),
                Info.list(infos(MEMORY.getAddress(at + 40), MEMORY.getLong(at + 48)))));
    }

    /** Each key of each query, with that query's qualifiers. */
    static List<Info> queries(long address, long count) {
        var keys = new ArrayList<Info>();
        for (long at : each(address, count, QUERY_BYTES, each -> each)) {
            List<Info> qualifiers = infos(MEMORY.getAddress(at + 8), MEMORY.getLong(at + 16));
            strings(MEMORY.getAddress(at)).forEach(key -> keys.add(Info.array(key.text(), Info.INFO, qualifiers)));
        }
        return keys;
    }

    private static Info value(String key, long address) {
        int type = MEMORY.getShort(address);
        long data = MEMORY.getLong(address + VALUE_DATA);
        return switch (type) {
            case Info.STRING -> Info.text(key, string(data));
            case Info.BYTES -> Info.bytes(key, bytes(data, MEMORY.getLong(address + VALUE_DATA + Long.BYTES)));
            case Info.PROC -> Info.proc(key, proc(data));
            case Info.ARRAY -> array(key, data);
            case Info.BOOL, 2, 7, 12, 30, 32, 33, 37 -> Info.scalar(key, type, data & 0xFF);
            case 8, Info.UINT16 -> Info.scalar(key, type, data & 0xFFFF);
            case 5, 6, 9, 11, Info.UINT32, Info.FLOAT, 20, Info.RANK ->
                Info.scalar(key, type, MEMORY.getInt(address + VALUE_DATA));
            case 4, 10, 15, 17, 19 -> Info.scalar(key, type, data);
            // A key with no value means "true".
            case 0 -> Info.flag(key);
            default -> Info.scalar(key, 0, 0);
        };
    }

    private static Info array(String key, long address) {
        int type = address == 0 ? 0 : MEMORY.getShort(address);
        if (type != Info.INFO && type != Info.PROC) {
            return Info.scalar(key, 0, 0);
        }
        long count = MEMORY.getLong(address + 8);
        long items = MEMORY.getAddress(address + 16);
        return type == Info.INFO
                ? Info.array(key, type, infos(items, count))
                : Info.array(key, type, each(items, count, PROC_BYTES, at -> Info.proc("", proc(at))));
    }

    private static <T> List<T> each(long address, long count, int stride, LongFunction<T> read) {
        var items = new ArrayList<T>();
        for (long index = 0; address != 0 && index < count; index++) {
            items.add(read.apply(address + index * stride));
        }
        return items;
    }
}
