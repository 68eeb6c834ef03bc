package dev.wireup.stepd.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.RankProcesses;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A node's ranks, as {@code /proc} shows them. Agent thread only. */
public final class KernelRankProcesses implements RankProcesses {
    private static final String INTELS_NAME = "Intel(R) MPI Library";
    private static final int PIECE_BYTES = 64 << 10;

    private final Map<LocalRank, List<Long>> programs = new HashMap<>();
    private final Map<String, MpiLibrary> librariesByFile = new HashMap<>();

    /** Later would be too late: a wrapper may have reaped its MPI program, and nothing would show that it had one. */
    @Override
    public void onInitialised(LocalRank rank) {
        List<Long> processes = ProcFiles.withDescendants(rank.pid());
        List<Long> found = processes.size() <= 1
                ? processes
                : processes.stream().filter(MpiProcesses::hasMpiLoaded).toList();
        programs.put(rank, found.isEmpty() && !processes.isEmpty() ? processes.subList(0, 1) : found);
    }

    @Override
    public boolean isWrapped(LocalRank rank) {
        List<Long> pids = programs.getOrDefault(rank, List.of());
        return !pids.isEmpty() && !pids.contains(rank.pid());
    }

    @Override
    public boolean isDying(LocalRank rank) {
        List<Long> pids = programs.getOrDefault(rank, List.of());
        return !pids.isEmpty() && pids.stream().allMatch(ProcFiles::isDying);
    }

    /** Intel's has MPICH's file name and speaks the same words, so the file's content must tell. */
    @Override
    public MpiLibrary libraryOf(LocalRank rank) {
        List<Long> pids = programs.getOrDefault(rank, List.of());
        try {
            if (pids.isEmpty()) {
                return MpiLibrary.UNSEEN;
            }
            String file = MpiProcesses.mpiFileOf(pids.get(0));
            if (!librariesByFile.containsKey(file)) {
                // The rank may be in a container, with files of its own.
                librariesByFile.put(
                        file, isIntels("/proc/" + pids.get(0) + "/root" + file) ? MpiLibrary.INTEL : MpiLibrary.OTHER);
            }
            return requireNonNull(librariesByFile.get(file));
        } catch (IOException e) {
            return MpiLibrary.UNSEEN;
        }
    }

    private static boolean isIntels(String path) throws IOException {
        try (var file = new FileInputStream(path)) {
            String end = "";
            for (byte[] piece = file.readNBytes(PIECE_BYTES); piece.length > 0; piece = file.readNBytes(PIECE_BYTES)) {
                String text = end + new String(piece, ISO_8859_1);
                if (text.contains(INTELS_NAME)) {
                    return true;
                }
                end = text.substring(Math.max(0, text.length() - INTELS_NAME.length()));
            }
            return false;
        }
    }
}
