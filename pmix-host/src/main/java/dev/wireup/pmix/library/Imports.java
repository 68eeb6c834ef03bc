package dev.wireup.pmix.library;

import static dev.wireup.pmix.library.Structs.MEMORY;

import java.util.HashMap;
import java.util.Map;

/** The slots through which a loaded library calls other libraries' functions. The names are those of elf.h. */
final class Imports {
    private static final int RTLD_DL_LINKMAP = 2;
    private static final long DT_PLTRELSZ = 2;
    private static final long DT_STRTAB = 5;
    private static final long DT_SYMTAB = 6;
    private static final long DT_RELA = 7;
    private static final long DT_RELASZ = 8;
    private static final long DT_JMPREL = 23;
    private static final long DT_RELACOUNT = 0x6ffffff9;
    private static final long SYMBOL_BYTES = 24;
    private static final int RELOCATION_WORDS = 3;
    private static final int READ_AND_WRITE = 3;

    private final Map<Long, Long> dynamic = new HashMap<>();
    private final long base;

    /** Of the library that has this address. */
    Imports(long address) {
        long linkMap;
        try (var arena = new Arena()) {
            long result = arena.allocate(Long.BYTES);
            if (Native.callLibc("dladdr1", address, arena.allocate(4L * Long.BYTES), result, RTLD_DL_LINKMAP) == 0) {
                throw new IllegalStateException("the loader does not know libpmix");
            }
            linkMap = MEMORY.getAddress(result);
        }
        base = MEMORY.getAddress(linkMap);
        for (long at = MEMORY.getAddress(linkMap + 2 * Long.BYTES); MEMORY.getLong(at) != 0; at += 2 * Long.BYTES) {
            dynamic.put(MEMORY.getLong(at), MEMORY.getLong(at + Long.BYTES));
        }
    }

    /** The functions' names by the addresses of their slots. */
    Map<Long, String> startingWith(String prefix) {
        var found = new HashMap<Long, String>();
        // Those that name no symbol come first, and are most.
        long nameless = dynamic.getOrDefault(DT_RELACOUNT, 0L) * RELOCATION_WORDS * Long.BYTES;
        find(prefix, addressOf(DT_RELA) + nameless, dynamic.getOrDefault(DT_RELASZ, 0L) - nameless, found);
        find(prefix, addressOf(DT_JMPREL), dynamic.getOrDefault(DT_PLTRELSZ, 0L), found);
        return found;
    }

    static void redirect(long slot, long function) {
        long page = Native.callLibc("getpagesize");
        if (Native.callLibc("mprotect", slot & -page, page, READ_AND_WRITE) < 0) {
            throw new IllegalStateException("cannot guard libpmix's connections");
        }
        MEMORY.putLong(slot, function);
    }

    private void find(String prefix, long table, long bytes, Map<Long, String> found) {
        long[] words = new long[(int) (bytes / Long.BYTES)];
        MEMORY.getLongArray(table, words, 0, words.length);
        long symbols = addressOf(DT_SYMTAB);
        long names = addressOf(DT_STRTAB);
        char first = prefix.charAt(0);
        for (int at = 0; at < words.length; at += RELOCATION_WORDS) {
            long name = names + MEMORY.getInt(symbols + SYMBOL_BYTES * (words[at + 1] >>> Integer.SIZE));
            if (MEMORY.getByte(name) == first && Structs.string(name).startsWith(prefix)) {
                found.put(base + words[at], Structs.string(name));
            }
        }
    }

    /** On some processors, the loader leaves these relative to the library. */
    private long addressOf(long tag) {
        long value = dynamic.getOrDefault(tag, 0L);
        return value < base ? base + value : value;
    }
}
