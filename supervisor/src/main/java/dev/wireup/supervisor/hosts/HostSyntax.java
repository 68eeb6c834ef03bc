package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.HeapLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads hosts as Hydra, Open MPI, PBS, Grid Engine and Kubeflow write them, on a command line or in a file. */
public final class HostSyntax {
    private static final int MAX_FILE_MEBIBYTES = 16;
    private static final HeapLimit MAX_LINE_BYTES = HeapLimit.of(1 << 20, 200);
    private static final String IPV6 = "(?:\\p{XDigit}{0,4}:){2,7}[\\p{XDigit}.]{0,15}(?:%[\\w.-]+)?";
    private static final Pattern ADDRESS =
            Pattern.compile("\\[(" + IPV6 + ")](?::(.*))?|((?=.*::|(?:.*:){7})" + IPV6 + ")");

    /** A leading dash would make the name an option of ssh. */
    private static final Pattern NAME = Pattern.compile("\\w[\\w.+-]*");

    private static final Pattern COMMENT = Pattern.compile("#|//");
    private static final Pattern SPACES = Pattern.compile("\\s+");
    private static final Pattern SPACED_SIGN = Pattern.compile(" ?([:=,]) ?");

    private HostSyntax() {}

    /** Adds a list such as {@code a:3,n[08-11]}. A host may have a hostfile's keywords, as a pool's have. */
    public static void addList(HostList hosts, String option, String list) throws UsageException {
        List<String> pieces = HostRanges.split(list);
        if (pieces.isEmpty()) {
            throw UsageException.badValue(option, "a list of hosts", list);
        }
        try {
            for (String piece : pieces) {
                if (piece.contains("=")) {
                    addLine(hosts, piece);
                } else {
                    add(hosts, tidy(piece), Map.of());
                }
            }
        } catch (UsageException e) {
            throw new UsageException(option + ": " + e.getMessage());
        }
    }

    public static HostList readFile(UserFiles files, String path) throws UsageException {
        var hosts = new HostList();
        int number = 0;
        for (String line : files.lines(path, MAX_FILE_MEBIBYTES)) {
            number++;
            try {
                addLine(hosts, line);
            } catch (UsageException e) {
                throw e.at(path, number);
            }
        }
        if (hosts.isEmpty()) {
            throw new UsageException(UsageException.quoted(path) + " names no host");
        }
        return hosts;
    }

    /** A hostfile that a variable or a parameter names. */
    public static HostList readFile(UserFiles files, Setting hostfile) throws UsageException {
        try {
            return readFile(files, hostfile.value());
        } catch (UsageException e) {
            throw new UsageException(e.getMessage() + " (the hostfile that " + hostfile.source() + " names)");
        }
    }

    private static void addLine(HostList hosts, String line) throws UsageException {
        if (MAX_LINE_BYTES.isPassedBy(line.length())) {
            throw new UsageException("the line is longer than " + MAX_LINE_BYTES.describeBytes());
        }
        String[] words = tidy(COMMENT.split(line, 2)[0]).split(" ", -1);
        if (isGridEngines(words)) {
            add(hosts, words[0], Map.of("slots", words[1]));
            return;
        }
        var settings = new HashMap<String, String>();
        for (int index = 1; index < words.length; index++) {
            String[] setting = words[index].split("=", 2);
            if (setting.length < 2) {
                throw new UsageException(UsageException.quoted(words[index])
                        + " after a host is not understood; write one host a line, as HOST:N or HOST slots=N");
            } else if (settings.put(meaningOf(setting[0]), setting[1]) != null) {
                throw new UsageException(UsageException.quoted(setting[0]) + " is given twice");
            }
        }
        for (String piece : HostRanges.split(words[0])) {
            add(hosts, piece, settings);
        }
    }

    /** {@code HOST SLOTS QUEUE@HOST PROCESSORS}. Old versions name the queue alone, and some leave the last out. */
    private static boolean isGridEngines(String[] words) {
        boolean hasQueue = words.length == 4 || (words.length == 3 && words[2].contains("@"));
        return hasQueue
                && words[1].matches("\\d+")
                && !words[2].contains("=")
                && (words[2].contains("@") || !words[3].matches("[1-9]\\d*|.*=.*"));
    }

    private static String tidy(String text) {
        return SPACED_SIGN.matcher(SPACES.matcher(text.strip()).replaceAll(" ")).replaceAll("$1");
    }

    private static String meaningOf(String keyword) throws UsageException {
        return switch (keyword.toLowerCase(Locale.ROOT).replace('-', '_')) {
            case "slots", "cpu", "count" -> "slots";
            case "max_slots", "slots_max" -> "max_slots";
            case "user", "username", "user_name" -> "user";
            // Hydra passes this to a device that today's MPICH no longer builds by default.
            case "ifhn" -> "ifhn";
            case "binding" -> throw new UsageException("binding= is not supported; use -bind-to");
            default ->
                throw new UsageException(
                        "unknown keyword " + UsageException.quoted(keyword) + "; there are slots, max_slots and user");
        };
    }

    /** The text is {@code [USER@]NAME[:COUNT]}. */
    private static void add(HostList hosts, String text, Map<String, String> settings) throws UsageException {
        int at = text.lastIndexOf('@');
        String user = at < 0 ? settings.getOrDefault("user", "") : text.substring(0, at);
        if (at >= 0 || settings.containsKey("user")) {
            requireName(user.replace('@', '_'), "user");
        }
        String[] parts = text.substring(at + 1).split(":", 2);
        Matcher address = ADDRESS.matcher(text.substring(at + 1));
        boolean isAddress = parts.length == 2 && text.length() <= HostList.MAX_NAME_BYTES && address.matches();
        String count = parts.length == 2 ? parts[1] : null;
        List<String> names;
        if (isAddress) {
            names = List.of(Objects.requireNonNullElse(address.group(1), address.group(3)));
            count = address.group(2);
        } else {
            names = HostRanges.expand(parts[0]);
            requireName(names.get(0), "host");
        }
        int maxSlots = count(settings, "max_slots");
        int slots = slots(count, settings, maxSlots);
        for (String name : names) {
            hosts.add(new HostList.Entry(new Host(name, user), slots, maxSlots));
        }
    }

    private static int slots(@Nullable String afterColon, Map<String, String> settings, int maxSlots)
            throws UsageException {
        int slots = count(settings, "slots");
        if (afterColon != null) {
            int other = slots;
            slots = Values.count("the count after ':'", afterColon, 1, HostList.MAX_SLOTS);
            if (other != HostList.NOT_GIVEN && other != slots) {
                throw new UsageException("the host has two counts, " + slots + " and " + other);
            }
        }
        if (maxSlots != HostList.NOT_GIVEN && slots > maxSlots) {
            throw new UsageException(slots + " slots are more than max_slots=" + maxSlots);
        }
        return slots == HostList.NOT_GIVEN ? maxSlots : slots;
    }

    /** Open MPI's users write {@code slots=0} to keep ranks off a host. */
    private static int count(Map<String, String> settings, String keyword) throws UsageException {
        String text = settings.get(keyword);
        return text == null ? HostList.NOT_GIVEN : Values.count(keyword, text, 0, HostList.MAX_SLOTS);
    }

    private static void requireName(String name, String kind) throws UsageException {
        if (!NAME.matcher(name).matches()) {
            throw new UsageException(UsageException.quoted(name) + " is not the name of a " + kind);
        }
    }
}
