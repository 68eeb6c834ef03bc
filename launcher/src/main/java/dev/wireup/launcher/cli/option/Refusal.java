package dev.wireup.launcher.cli.option;

import java.util.List;
import java.util.Optional;

/** The options of Hydra, Open MPI and Intel MPI that we lack, each with what to do in their place. */
public enum Refusal {
    CPU_MAPS("slot-list cartofile cf", "Open MPI has dropped it; use --rankfile or --cpu-set"),
    GPU_TILES(
            "gpu-subdevs-per-proc",
            "only Intel's driver knows the tiles; list them in ZE_AFFINITY_MASK, and use -gpus-per-proc"),
    LAUNCH_AGENT("launch-agent hybrid-hosts", "Wireup starts its own daemon on every host; -launcher-exec can wrap it"),
    X_WINDOWS(
            "enable-x xterm",
            "ranks get your DISPLAY, and no tunnel of ssh; set one with -x, and put xterm -e before the program"),
    RECOVERY("continuous report-child-jobs-separately", "use --keep-going or --max-restarts"),
    EVENTS("report-events", "--report FILE and wireup status tell of each rank"),
    DEBUGGER(
            "debug debugger tv gdb gdb-args gtool gtoolfile aps mps stop-in-app",
            "put the tool before the program, or attach it after --stop-in-init"),
    SERVER("ompi-server hnp dvm report-uri", "jobs share names through -nameserver"),
    UNDEFINED("soft arch file", "the MPI standard only suggests it; leave it out"),
    INDEXED_NAMES("index-argv-by-rank", "a rank keeps its program's name; wireup status shows each rank's pid"),
    GPU_SUPPORT(
            "gpu-support", "Open MPI 5.0's library does not read it; --mca accelerator null turns its GPU support off");

    private final String spellings;
    private final String advice;

    Refusal(String spellings, String advice) {
        this.spellings = spellings;
        this.advice = advice;
    }

    static Optional<Refusal> named(String name) {
        for (Refusal refusal : values()) {
            if (refusal.names().contains(name)) {
                return Optional.of(refusal);
            }
        }
        return Optional.empty();
    }

    public List<String> names() {
        return List.of(spellings.split(" ", -1));
    }

    String advice() {
        return advice;
    }
}
