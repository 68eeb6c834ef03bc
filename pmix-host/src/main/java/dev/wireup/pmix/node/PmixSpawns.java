package dev.wireup.pmix.node;

import dev.wireup.agent.step.SpawnContext;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Status;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Says PMIx's spawn in the agent's words. */
final class PmixSpawns {
    /** PMIx's directives, and the info keys of MPI that mean the same. */
    static final Map<String, String> KEYS = Map.of(
            "pmix.wdir",
            "wdir",
            "pmix.host",
            "host",
            "pmix.hostfile",
            "hostfile",
            "pmix.addhost",
            "add-host",
            "pmix.addhostfile",
            "add-hostfile",
            "pmix.mapby",
            "map_by",
            "pmix.rankby",
            "rank_by",
            "pmix.bindto",
            "bind_to",
            "pmix.ppr",
            "ppr");

    private PmixSpawns() {}

    static PmixMessage toAnswer(Reply reply) {
        return reply instanceof Reply.Value child
                ? PmixMessage.answer(Status.SUCCESS, Info.text("namespace", child.value()))
                : PmixMessage.answer(Status.FAILED_TO_LAUNCH);
    }

    static Request.Spawn toRequest(PmixMessage message) {
        var programs = new ArrayList<Request.Program>();
        var preput = new HashMap<>(
                Map.of(Namespace.PARENT_RANK, Integer.toString(message.who().rank())));
        for (Info app : message.infos().get(0).items()) {
            List<Info> fields = app.items();
            var command = new ArrayList<>(List.of(fields.get(0).text()));
            fields.get(1).items().stream().skip(1).forEach(argument -> command.add(argument.text()));
            var info = new HashMap<>(Map.of("wdir", fields.get(3).text()));
            for (Info variable : fields.get(2).items()) {
                String[] parts = variable.text().split("=", 2);
                info.put(Request.Program.VARIABLE + parts[0], parts[parts.length - 1]);
            }
            for (List<Info> directives :
                    List.of(message.infos().get(1).items(), fields.get(5).items())) {
                directives.stream()
                        .filter(each -> KEYS.containsKey(each.key()))
                        .forEach(each -> info.put(KEYS.get(each.key()), each.text()));
            }
            if (info.containsKey(Request.Program.VARIABLE + "OMPI_PARENT_PORT")) {
                preput.put(SpawnContext.PARENT_PORT, "");
            }
            programs.add(new Request.Program(Math.max(1, (int) fields.get(4).number()), command, info));
        }
        return new Request.Spawn(programs, preput);
    }
}
