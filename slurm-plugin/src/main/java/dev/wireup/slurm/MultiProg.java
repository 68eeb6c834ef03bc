package dev.wireup.slurm;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The file of {@code --multi-prog}, which Slurm puts after its name in the command. Each line is one program.
 *
 * @param commands each line's words, well enough to find its program
 * @param lineOfRank -1 for a rank that no line has, which Slurm does not start
 */
record MultiProg(List<List<String>> commands, List<Integer> lineOfRank) {
    /** Empty if the text is not such a file. */
    static Optional<MultiProg> parse(String text, int size) {
        var commands = new ArrayList<List<String>>();
        var lineOfRank = new Integer[size];
        Arrays.fill(lineOfRank, -1);
        for (String line : text.replace("\\\n", "").lines().map(String::strip).toList()) {
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            List<String> words = List.of(line.replace("'", "").split("\\s+", -1));
            if (words.size() < 2 || !claim(words.get(0), commands.size(), lineOfRank)) {
                return Optional.empty();
            }
            commands.add(words.subList(1, words.size()));
        }
        return commands.isEmpty() ? Optional.empty() : Optional.of(new MultiProg(commands, List.of(lineOfRank)));
    }

    /** The first line that names a rank has it. */
    private static boolean claim(String ranks, int line, Integer[] lineOfRank) {
        for (String range : (ranks.equals("*") ? "0-" + lineOfRank.length : ranks).split(",", 0)) {
            if (!range.matches("\\d{1,9}(-\\d{1,9})?")) {
                return false;
            }
            int last = Math.min(Integer.parseInt(range.substring(range.indexOf('-') + 1)), lineOfRank.length - 1);
            for (int rank = Integer.parseInt(range.split("-", 2)[0]); rank <= last; rank++) {
                lineOfRank[rank] = lineOfRank[rank] < 0 ? line : lineOfRank[rank];
            }
        }
        return true;
    }
}
