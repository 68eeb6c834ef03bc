package dev.wireup.launcher.cli;

import java.util.List;
import java.util.Optional;

/** The options of Hydra, Open MPI and Intel MPI that we lack, each with what to do in their place. */
enum Refusal {
    CPU_MAPS("slot-list cartofile cf", "Open MPI has dropped it; use --rankfile or --cpu-set"),
    GPU_TILES("gpu-subdevs-per-proc", "list the tiles in ZE_AFFINITY_MASK, and use -gpus-per-proc"),
    LAUNCH_AGENT("launch-agent hybrid-hosts", "every host runs Wireup from the same path; -launcher-exec can wrap it"),
    X_WINDOWS("enable-x xterm", "put xterm -e before the program, and give it a DISPLAY with -x"),
    RECOVERY("continuous report-child-jobs-separately", "use --keep-going or --max-restarts"),
    EVENTS("report-events", "--report FILE and wireup status tell of each rank"),
    DEBUGGER(
            "debug debugger tv gdb gdb-args gtool gtoolfile aps mps stop-in-app",
            "put the tool before the program, or attach it after --stop-in-init"),
    SERVER("ompi-server hnp dvm report-uri", "jobs share names through -nameserver"),
    UNDEFINED("soft arch file", "the MPI standard only suggests it; leave it out"),
    RUNTIME("index-argv-by-rank initial-errhandler disable-hostname-propagation gpu-support", "leave it out");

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

    List<String> names() {
        return List.of(spellings.split(" ", -1));
    }

    String advice() {
        return advice;
    }
}
