package dev.wireup.stepd.watch;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/**
 * What a debugger needs to attach to a rank. Behind a wrapper it is the process that has loaded MPI.
 *
 * @param executable a byte string
 */
public record RankProcess(int rank, String host, long pid, String executable) {
    static RankProcess of(int rank, String host, long pid) {
        return new RankProcess(rank, host, pid, ProcFiles.linkOf(pid, "exe"));
    }

    static RankProcess read(PayloadReader in) {
        return new RankProcess(in.number(), in.text(), in.wide(), in.text());
    }

    void writeTo(PayloadWriter out) {
        out.number(rank).text(host).wide(pid).text(executable);
    }
}
