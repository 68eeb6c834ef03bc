package dev.wireup.pmix.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.kenai.jffi.MemoryIO;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.Proc;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Builds PMIx's structures in C's memory, and frees them together. */
final class Arena implements AutoCloseable {
    private static final MemoryIO MEMORY = Structs.MEMORY;
    private static final int KEY_BYTES = 512;
    private static final int PROC_INFO_BYTES = 296;
    private static final int PDATA_BYTES = 808;
    private static final int PDATA_VALUE = 776;

    private final List<Long> blocks = new ArrayList<>();
    /** Where values point to their blobs. libpmix 5 takes a group's blob for its own, and then clears that pointer. */
    private final List<Long> blobPointers = new ArrayList<>();

    /** Zeroed, with one more zero after it. */
    long allocate(long bytes) {
        long address = MEMORY.allocateMemory(bytes + 1, true);
        if (address == 0) {
            throw new IllegalStateException("no memory for " + bytes + " bytes of PMIx's");
        }
        blocks.add(address);
        return address;
    }

    long bytes(byte[] bytes) {
        long address = allocate(bytes.length);
        MEMORY.putByteArray(address, bytes, 0, bytes.length);
        return address;
    }

    long string(String text) {
        return bytes(text.getBytes(ISO_8859_1));
    }

    long proc(Proc proc) {
        return putProc(allocate(Structs.PROC_BYTES), proc);
    }

    long infos(List<Info> infos) {
        return each(infos, Structs.INFO_BYTES, (at, info) -> {
            putName(at, info.key(), KEY_BYTES);
            putValue(at + Structs.INFO_VALUE, info);
        });
    }

    /** Each is a publisher and what it published. */
    long published(List<Info> pairs) {
        return each(pairs, PDATA_BYTES, (at, pair) -> {
            putProc(at, pair.items().get(0).proc());
            putName(at + Structs.PROC_BYTES, pair.items().get(1).key(), KEY_BYTES);
            putValue(at + PDATA_VALUE, pair.items().get(1));
        });
    }

    @Override
    public void close() {
        blobPointers.forEach(pointer -> MEMORY.freeMemory(MEMORY.getAddress(pointer)));
        blobPointers.clear();
        blocks.forEach(MEMORY::freeMemory);
        blocks.clear();
    }

    private void putValue(long address, Info info) {
        MEMORY.putShort(address, (short) info.type());
        MEMORY.putLong(
                address + Structs.VALUE_DATA,
                switch (info.type()) {
                    case Info.STRING, Info.BYTES -> bytes(info.data());
                    case Info.PROC -> proc(info.proc());
                    case Info.ARRAY -> array(info);
                    default -> info.number();
                });
        if (info.type() == Info.BYTES) {
            blocks.remove(blocks.size() - 1);
            blobPointers.add(address + Structs.VALUE_DATA);
            MEMORY.putLong(address + Structs.VALUE_DATA + Long.BYTES, info.data().length);
        }
    }

    private long array(Info array) {
        long address = allocate(3L * Long.BYTES);
        MEMORY.putShort(address, (short) array.number());
        MEMORY.putLong(address + 8, array.items().size());
        MEMORY.putLong(
                address + 16,
                switch ((int) array.number()) {
                    case Info.PROC -> each(array.items(), Structs.PROC_BYTES, (at, item) -> putProc(at, item.proc()));
                    case Info.PROC_INFO ->
                        each(array.items(), PROC_INFO_BYTES, (at, item) -> putProcInfo(at, item.items()));
                    default -> infos(array.items());
                });
        return address;
    }

    private void putProcInfo(long address, List<Info> fields) {
        putProc(address, fields.get(0).proc());
        MEMORY.putLong(address + 264, bytes(fields.get(1).data()));
        MEMORY.putLong(address + 272, bytes(fields.get(2).data()));
        MEMORY.putInt(address + 280, (int) fields.get(3).number());
        MEMORY.putByte(address + 288, (byte) fields.get(4).number());
    }

    private long each(List<Info> items, int stride, BiConsumer<Long, Info> put) {
        long address = allocate((long) stride * items.size());
        for (int index = 0; index < items.size(); index++) {
            put.accept(address + (long) stride * index, items.get(index));
        }
        return address;
    }

    private static long putProc(long address, Proc proc) {
        putName(address, proc.namespace(), Structs.PROC_RANK);
        MEMORY.putInt(address + Structs.PROC_RANK, proc.rank());
        return address;
    }

    private static void putName(long address, String name, int room) {
        MEMORY.putByteArray(address, name.getBytes(ISO_8859_1), 0, Math.min(name.length(), room - 1));
    }
}
