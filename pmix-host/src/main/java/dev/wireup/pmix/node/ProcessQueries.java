package dev.wireup.pmix.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.Proc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** This node's part of the answer to a query. */
final class ProcessQueries {
    private static final Pattern PSS = Pattern.compile("(?m)^Pss: +(\\d+) kB");
    private static final int RUNNING = 5;
    private static final int CONNECTED = 6;
    private static final int TERMINATED = 20;

    private ProcessQueries() {}

    static List<Info> answer(Info question, String host, Map<String, Namespace> namespaces) {
        String wantedHost = Info.textOf(question.items(), "pmix.hname");
        Namespace namespace = namespaces.get(Info.textOf(question.items(), "pmix.nspace"));
        if (!wantedHost.isEmpty() && !wantedHost.equals(host)) {
            return List.of();
        } else if (question.key().equals(Info.MEMORY_QUERY)) {
            return List.of(memory(host, namespaces.values()));
        }
        return namespace == null ? List.of() : processes(host, namespace);
    }

    private static List<Info> processes(String host, Namespace namespace) {
        var table = new ArrayList<Info>();
        for (LocalRank rank : namespace.ranks()) {
            String program = ProcessHandle.of(rank.pid())
                    .flatMap(process -> process.info().command())
                    .orElse("");
            int state = rank.hasDeparted() ? TERMINATED : rank.isInitialised() ? CONNECTED : RUNNING;
            table.add(Info.list(List.of(
                    Info.proc("", new Proc(namespace.step().name(), rank.rank())),
                    Info.text(host),
                    Info.bytes("", program.getBytes(UTF_8)),
                    Info.scalar("", Info.UINT32, rank.pid()),
                    Info.scalar("", Info.UINT32, state))));
        }
        return table;
    }

    /** Proportional set sizes, in MB. PMIx has keys only for the daemon's and for the mean. */
    private static Info memory(String host, Collection<Namespace> namespaces) {
        DoubleSummaryStatistics clients = namespaces.stream()
                .flatMap(each -> each.ranks().stream())
                .mapToDouble(rank -> megabytes(rank.pid()))
                .filter(size -> size > 0)
                .summaryStatistics();
        boolean any = clients.getCount() > 0;
        List<Info> sizes = List.of(
                Info.text("pmix.hname", host),
                size("pmix.dmn.mem", megabytes(ProcessHandle.current().pid())),
                size("pmix.cl.mem.avg", clients.getAverage()),
                size("wireup.cl.mem.min", any ? clients.getMin() : 0),
                size("wireup.cl.mem.max", any ? clients.getMax() : 0));
        return Info.array(host, Info.INFO, sizes);
    }

    private static Info size(String key, double megabytes) {
        return Info.scalar(key, Info.FLOAT, Float.floatToIntBits((float) megabytes));
    }

    private static double megabytes(long pid) {
        try {
            Matcher pss = PSS.matcher(Files.readString(Path.of("/proc/" + pid + "/smaps_rollup")));
            return pss.find() ? Long.parseLong(pss.group(1)) * 1024 / 1e6 : 0;
        } catch (IOException ended) {
            return 0;
        }
    }
}
