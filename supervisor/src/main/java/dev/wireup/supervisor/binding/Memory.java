package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.RangeSet;
import java.util.Locale;

/**
 * Where each rank's memory comes from.
 *
 * @param nodes NUMA nodes, by the kernel's numbers
 */
public record Memory(Mode mode, RangeSet nodes) {
    public static final Memory INHERITED = new Memory(Mode.INHERITED, RangeSet.EMPTY);

    /** Linux's policies. */
    public enum Mode {
        INHERITED(-1),
        BIND(2),
        INTERLEAVE(3),
        LOCAL(4);

        private final int number;

        Mode(int number) {
            this.number = number;
        }

        /** For {@code set_mempolicy}. */
        public int number() {
            return number;
        }
    }

    /** The value of Hydra's {@code -membind}. */
    public static Memory parse(Setting setting) throws UsageException {
        String[] parts = setting.value().strip().toLowerCase(Locale.ROOT).split(":", 2);
        return switch (parts[0] + (parts.length == 2 ? ":" : "")) {
            case "none" -> INHERITED;
            case "firsttouch" -> new Memory(Mode.LOCAL, RangeSet.EMPTY);
            case "bind:", "interleave:" ->
                new Memory(
                        parts[0].equals("bind") ? Mode.BIND : Mode.INTERLEAVE,
                        RangeSet.of(CpuLists.numbers(setting.source() + " " + parts[0], parts[1])));
            case "nexttouch" -> throw UsageException.unsupported(setting.shown(), "Linux has no such policy");
            default ->
                throw UsageException.badValue(
                        setting.source(), "none, firsttouch, bind:NODES or interleave:NODES", setting.value());
        };
    }

    /** Continues a sentence on a rank; or is empty. */
    String describe() {
        return switch (mode) {
            case INHERITED -> "";
            case BIND -> ", with memory on " + nodes.describe("NUMA node");
            case INTERLEAVE -> ", with memory interleaved on " + nodes.describe("NUMA node");
            case LOCAL -> ", with memory where it is first touched";
        };
    }
}
