package dev.wireup.protocol;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a spawn in either version. Names repeat from program to program, so it goes by the order of the fields. */
final class SpawnParser {
    private static final int MAX_BYTES = 4 * Limits.REQUEST_BYTES;

    private final List<Request.Program> programs = new ArrayList<>();
    private final Map<String, String> preput = new LinkedHashMap<>();
    private Map<String, String> counts = new HashMap<>();
    private List<String> command = new ArrayList<>();
    private Map<String, String> info = new LinkedHashMap<>();
    private String key = "";
    private long bytes;
    private @Nullable String fault;

    void add(String name, String value) {
        bytes += name.length() + value.length() + 2;
        if (bytes > MAX_BYTES) {
            fault = "spawn_longer_than_" + MAX_BYTES + "_bytes";
            return;
        }
        int end = name.length();
        while (end > 0 && Character.isDigit(name.charAt(end - 1))) {
            end--;
        }
        switch (name.substring(0, end)) {
            case "mcmd" -> endProgram();
            case "subcmd" -> {
                endProgram();
                command.add(value);
            }
            case "execname" -> command.add(0, value);
            case "arg", "argv" -> command.add(value);
            case "nprocs", "maxprocs" -> counts.put("ranks", value);
            case "argcnt", "argc" -> counts.put("arguments", value);
            case "preput_key_", "ppkey", "info_key_", "infokey" -> key = value;
            case "preput_val_", "ppval" -> addPreput(value);
            case "info_val_", "infoval" -> info.put(key, value);
            default -> {}
        }
    }

    Request toRequest() {
        endProgram();
        if (fault != null || programs.isEmpty()) {
            return new Request.Unservable(fault == null ? "missing_execname" : fault);
        }
        return new Request.Spawn(programs, preput);
    }

    private void addPreput(String value) {
        if (key.isEmpty() || key.length() > Limits.KEY_BYTES || value.length() > Limits.VALUE_BYTES) {
            fault = "invalid_preput";
        }
        preput.put(key, value);
    }

    private void endProgram() {
        if (command.isEmpty() && counts.isEmpty()) {
            return;
        }
        String ranks = counts.getOrDefault("ranks", "");
        if (!ranks.matches("[1-9]\\d{0,8}")) {
            fault = "invalid_nprocs";
        } else if (!counts.getOrDefault("arguments", "0").equals(Integer.toString(command.size() - 1))) {
            fault = "invalid_argument_count";
        } else if (String.join("", command).indexOf('\0') >= 0
                || String.join("", info.values()).indexOf('\0') >= 0) {
            fault = "invalid_argument";
        } else {
            programs.add(new Request.Program(Integer.parseInt(ranks), command, info));
        }
        counts = new HashMap<>();
        command = new ArrayList<>();
        info = new LinkedHashMap<>();
    }
}
