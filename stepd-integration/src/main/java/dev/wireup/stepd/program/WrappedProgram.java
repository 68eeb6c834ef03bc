package dev.wireup.stepd.program;

import com.kenai.jffi.MemoryIO;
import dev.wireup.agent.step.Exit;
import dev.wireup.pmix.library.Native;
import dev.wireup.protocol.ByteStrings;
import java.util.Optional;

/**
 * An MPI program that a rank's wrapper has started, and that only the wrapper can wait for. From Linux 6.15 on, a
 * descriptor for the process still tells how it ended. One thread only.
 */
public final class WrappedProgram {
    private static final int SYS_PIDFD_OPEN = 434;
    private static final long PIDFD_GET_INFO = 0xC040FF0BL;
    private static final long PIDFD_INFO_EXIT = 8;
    private static final int INFO_BYTES = 64;
    private static final int WAIT_STATUS_OFFSET = 60;
    private static final int DESCRIPTORS_OF_A_RANK = 3;

    private final String name;
    private final int descriptor;

    private WrappedProgram(long pid) {
        name = ByteStrings.readable(ProcFiles.read(pid, "comm").strip());
        descriptor = Native.callLibc("syscall", SYS_PIDFD_OPEN, pid, 0);
    }

    /**
     * Empty if the rank is the program itself, which costs a launch only one read to find out. Empty too if the node's
     * {@code ranks} may need the descriptor, since a job is admitted without counting it.
     */
    public static Optional<WrappedProgram> behind(long rankPid, int ranks) {
        if (ProcFiles.read(rankPid, "task/" + rankPid + "/children").isBlank()) {
            return Optional.empty();
        }
        long pid = MpiProcesses.programOf(rankPid);
        if (pid == rankPid || !MpiProcesses.hasMpiLoaded(pid)) {
            return Optional.empty();
        }
        var program = new WrappedProgram(pid);
        // The kernel gives out the lowest free number, so that tells how many are in use.
        if (program.descriptor + (long) DESCRIPTORS_OF_A_RANK * ranks > ProcFiles.descriptorLimit() / 2) {
            program.close();
            return Optional.empty();
        }
        return Optional.of(program);
    }

    /** As in "its MPI program app was killed by signal 11". Empty while it runs, or if that cannot be known. */
    public Optional<String> failure() {
        MemoryIO memory = MemoryIO.getInstance();
        long info = memory.allocateMemory(INFO_BYTES, true);
        try {
            memory.putLong(info, PIDFD_INFO_EXIT);
            boolean known = Native.callLibc("ioctl", descriptor, PIDFD_GET_INFO, info) == 0
                    && (memory.getLong(info) & PIDFD_INFO_EXIT) != 0;
            int status = memory.getInt(info + WAIT_STATUS_OFFSET);
            return known && status != 0
                    ? Optional.of("its MPI program " + name + " "
                            + Exit.ofWaitStatus(status).describe())
                    : Optional.empty();
        } finally {
            memory.freeMemory(info);
        }
    }

    public void close() {
        Native.callLibc("close", descriptor);
    }
}
