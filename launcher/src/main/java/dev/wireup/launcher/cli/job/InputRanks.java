package dev.wireup.launcher.cli.job;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.RangeSet;
import java.util.BitSet;

/** Reads which ranks get stdin: Open MPI's {@code --stdin} and Intel MPI's {@code -s}. */
final class InputRanks {
    static final Setting FIRST = new Setting("--stdin", "0");
    static final Setting NONE = new Setting("--stdin", "none");

    private InputRanks() {}

    /** Whether a word after {@code -s} is for Intel MPI's option of that name. Open MPI's takes none. */
    static boolean areNamedBy(String word) {
        return word.matches("(?i)all|none|\\d[\\d,-]*");
    }

    static RangeSet of(Setting setting, int size) throws UsageException {
        String text = setting.value().replace(" ", "");
        if (text.equals("0")) {
            return RangeSet.only(0);
        } else if (text.equalsIgnoreCase("all") || text.equalsIgnoreCase("none")) {
            return text.equalsIgnoreCase("all") ? RangeSet.below(size) : RangeSet.EMPTY;
        }
        var ranks = new BitSet();
        for (String range : text.split(",", -1)) {
            String[] ends = range.split("-", 2);
            if (!range.matches("\\d{1,9}(-\\d{1,9})?")
                    || Integer.parseInt(ends[0]) > Integer.parseInt(ends[ends.length - 1])) {
                throw UsageException.badValue(
                        setting.source(), "a rank or 'none', 'all', or ranks as in 2-4,6", setting.value());
            }
            int last = Integer.parseInt(ends[ends.length - 1]);
            if (last >= size) {
                throw new UsageException(
                        setting.source() + " names rank " + last + ", but the last rank is " + (size - 1));
            }
            ranks.set(Integer.parseInt(ends[0]), last + 1);
        }
        return RangeSet.of(ranks);
    }
}
