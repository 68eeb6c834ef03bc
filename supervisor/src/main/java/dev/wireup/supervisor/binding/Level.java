package dev.wireup.supervisor.binding;

import java.util.Locale;
import java.util.Optional;

/** A kind of part of a machine, from the smallest up. */
public enum Level {
    /** Hardware threads in the order of the kernel's numbers, where all others are in the order of the hardware. */
    CPU,
    HWTHREAD,
    CORE,
    L1CACHE,
    L2CACHE,
    L3CACHE,
    NUMA,
    SOCKET,
    MACHINE;

    /** By any of Hydra's or Open MPI's names, in lower case. */
    public static Optional<Level> named(String name) {
        return Optional.ofNullable(
                switch (name) {
                    case "rr" -> CPU;
                    case "hwthread", "hwthreads" -> HWTHREAD;
                    case "core", "cores" -> CORE;
                    case "l1cache", "l1dcache", "l1ucache" -> L1CACHE;
                    case "l2cache", "l2dcache", "l2ucache" -> L2CACHE;
                    case "l3cache", "l3dcache", "l3ucache" -> L3CACHE;
                    case "numa", "numas" -> NUMA;
                    case "socket", "sockets", "package", "packages" -> SOCKET;
                    case "machine", "board" -> MACHINE;
                    default -> null;
                });
    }

    /** Whether one such part is room for only one rank. */
    public boolean isProcessor() {
        return compareTo(CORE) <= 0;
    }

    /** For a message: "1 socket" or "8 cores". */
    public String counted(int count) {
        return count + " " + noun() + (count == 1 ? "" : "s");
    }

    public String noun() {
        return this == NUMA ? "NUMA domain" : name().toLowerCase(Locale.ROOT);
    }
}
