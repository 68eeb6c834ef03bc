package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.List;

/** Reads lists such as {@code 5,0-2}. */
public final class CpuLists {
    private CpuLists() {}

    /** In the order given. */
    public static List<Integer> numbers(String source, String text) throws UsageException {
        var numbers = new ArrayList<Integer>();
        for (String range : text.split(",", -1)) {
            String[] ends = range.split("-", 2);
            int first = Values.count(source, ends[0], 0, Policy.MAX_CPUS - 1);
            int last = Values.count(source, ends[ends.length - 1], first, Policy.MAX_CPUS - 1);
            for (int number = first; number <= last; number++) {
                numbers.add(number);
            }
            if (numbers.size() > Policy.MAX_CPUS) {
                throw new UsageException(source + " lists more numbers than the limit of " + Policy.MAX_CPUS);
            }
        }
        return numbers;
    }
}
