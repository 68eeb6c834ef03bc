package dev.wireup.supervisor.spec;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;

/**
 * The files that a job takes along to its hosts, and where a host keeps the job's temporary ones.
 *
 * @param files those to copy to the ranks' working directory
 * @param programs whether the programs are copied, to the session folder
 * @param startsInSession whether the ranks start in that folder
 * @param sessionRoot the folder in which each host makes it, or empty for its usual place
 */
public record Staging(List<String> files, boolean programs, boolean startsInSession, String sessionRoot) {
    public static final Staging NONE = new Staging(List.of(), false, false, "");

    public static Staging read(PayloadReader in) {
        return new Staging(in.list(in::text), in.flag(), in.flag(), in.text());
    }

    public void writeTo(PayloadWriter out) {
        out.list(files, out::text).flag(programs).flag(startsInSession).text(sessionRoot);
    }

    public boolean copiesAny() {
        return programs || !files.isEmpty();
    }

    public boolean isWanted() {
        return copiesAny() || startsInSession || !sessionRoot.isEmpty();
    }
}
