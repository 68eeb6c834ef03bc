package dev.wireup.agent.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The files in {@code /dev/shm} that a step's MPI library makes. The library removes them itself unless it is killed
 * first, and then only the process manager knows enough to do so.
 */
public final class SharedMemoryNames {
    private static final int MAX_ANNOUNCED = 64;
    private static final int MAX_HEX_PATH = 128;

    private final String kvsName;
    private final Deque<String> announced = new ArrayDeque<>();
    private int lastProgram;

    public SharedMemoryNames(String kvsName) {
        this.kvsName = kvsName;
    }

    /**
     * The kvsname for the ranks' MPI programs of this number. Each has its own, or one of MPICH 5 would open the shared
     * memory that the one before is about to remove.
     */
    String kvsNameFor(int program) {
        lastProgram = Math.max(lastProgram, program);
        return program == 0 ? kvsName : kvsName + "-" + program;
    }

    /** MPICH 4, MVAPICH and Intel MPI pick a random name, and pass its path to the node's other ranks in hex. */
    void notice(String key, String value) {
        if (key.startsWith("-bcast-") && value.length() <= MAX_HEX_PATH) {
            if (announced.size() == MAX_ANNOUNCED) {
                announced.removeFirst();
            }
            announced.addLast(value);
        }
    }

    /** Matches the names of the step's files and no others. */
    public Pattern pattern() {
        // MPICH 5 derives its names from the kvsname.
        var names = new StringJoiner("|");
        for (int program = Math.max(0, lastProgram - 1); program <= lastProgram; program++) {
            names.add("mpich_(shm|vci)_" + Integer.toHexString(fnv1a(kvsNameFor(program))) + "_\\d+");
        }
        Pattern path = Pattern.compile("/dev/shm/((mpich_shar_tmp|Intel_MPI_)\\w{6})\0?");
        for (String hex : announced) {
            if (hex.matches("(\\p{XDigit}{2})+")) {
                Matcher file = path.matcher(new String(HexFormat.of().parseHex(hex), ISO_8859_1));
                if (file.matches()) {
                    names.add(file.group(1));
                }
            }
        }
        return Pattern.compile(names.toString());
    }

    private static int fnv1a(String text) {
        int hash = 0x811c9dc5;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0x01000193;
        }
        return hash;
    }
}
