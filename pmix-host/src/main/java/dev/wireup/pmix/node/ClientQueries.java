package dev.wireup.pmix.node;

import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Answers a client's PMIx_Query from what this node knows, and asks the root for the rest. Agent thread only. */
final class ClientQueries {
    private final Collection<Namespace> namespaces;
    private final boolean spawns;
    private final BiConsumer<PmixMessage, Consumer<PmixMessage>> root;

    /** {@code namespaces} is a view that follows the node's steps. */
    ClientQueries(
            Collection<Namespace> namespaces, boolean spawns, BiConsumer<PmixMessage, Consumer<PmixMessage>> root) {
        this.namespaces = namespaces;
        this.spawns = spawns;
        this.root = root;
    }

    void answer(PmixMessage message, Consumer<PmixMessage> reply) {
        query(message, 0, new ArrayList<>(), reply);
    }

    /** One key after another. A key that has no answer is left out. */
    private void query(PmixMessage message, int index, List<Info> results, Consumer<PmixMessage> reply) {
        if (index == message.infos().size()) {
            reply.accept(PmixMessage.answer(results.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, results));
            return;
        }
        Info question = message.infos().get(index);
        Consumer<List<Info>> next = found -> {
            results.addAll(found);
            query(message, index + 1, results, reply);
        };
        if (question.key().equals("pmix.qry.spawn") && spawns) {
            next.accept(List.of(Info.text(question.key(), String.join(",", new TreeSet<>(PmixSpawns.KEYS.keySet())))));
        } else if (question.key().equals("pmix.qry.psetnum")) {
            next.accept(List.of(Info.scalar(question.key(), Info.SIZE, psets().size())));
        } else if (question.key().equals("pmix.qry.psets")) {
            next.accept(List.of(Info.text(question.key(), String.join(",", psets()))));
        } else if (question.key().equals("pmix.qry.pmems")) {
            String pset = Info.textOf(question.items(), "pmix.pset.nm");
            List<Info> members = namespaces.stream()
                    .flatMap(each -> each.membersOf(pset).stream())
                    .toList();
            next.accept(members.isEmpty() ? List.of() : List.of(Info.array(question.key(), Info.PROC, members)));
        } else if (Set.of("pmix.qry.spawn", "pmix.qry.debug").contains(question.key())) {
            next.accept(List.of(Info.text(question.key(), "")));
        } else {
            PmixMessage single = PmixMessage.of(Kind.QUERY, message.who(), question);
            root.accept(single, answer -> next.accept(answer.status() == Status.SUCCESS ? answer.infos() : List.of()));
        }
    }

    /** libpmix does not say which of its clients asks. */
    private List<String> psets() {
        return namespaces.stream()
                .flatMap(each -> each.psets().stream())
                .distinct()
                .toList();
    }
}
