package dev.wireup.pmix.node;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PublishedValue;
import dev.wireup.pmix.message.Status;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** PMIx's publish, lookup and unpublish, on the job's names. Agent thread only. */
final class PmixNames {
    private static final int UNTIL_FIRST_READ = 1;
    private static final Duration FIRST_RETRY = Duration.ofMillis(2);
    private static final Duration LONGEST_RETRY = Duration.ofMillis(200);

    private final Namespace namespace;
    private final LocalRank rank;
    private final Timers timers;

    PmixNames(Namespace namespace, LocalRank rank, Timers timers) {
        this.namespace = namespace;
        this.rank = rank;
        this.timers = timers;
    }

    void publish(PmixMessage message, Consumer<PmixMessage> reply) {
        boolean once = Info.numberOf(message.infos(), "pmix.persist") == UNTIL_FIRST_READ;
        var requests = new ArrayList<Request>();
        for (Info info : message.infos()) {
            if (!info.key().startsWith("pmix.")) {
                requests.add(new Request.Publish(
                        serviceOf(info.key()), new PublishedValue(once, message.who(), info).encode()));
            }
        }
        askAll(
                requests,
                replies -> reply.accept(
                        PmixMessage.answer(replies.contains(null) ? Status.DUPLICATE_KEY : Status.SUCCESS)));
    }

    void unpublish(PmixMessage message, Consumer<PmixMessage> reply) {
        if (message.infos().isEmpty()) {
            reply.accept(PmixMessage.answer(Status.NOT_SUPPORTED));
            return;
        }
        askAll(
                message.infos().stream()
                        .<Request>map(key -> new Request.Unpublish(serviceOf(key.text())))
                        .toList(),
                replies ->
                        reply.accept(PmixMessage.answer(replies.contains(null) ? Status.NOT_FOUND : Status.SUCCESS)));
    }

    void lookUp(PmixMessage message, Consumer<PmixMessage> reply) {
        lookUp(message, Duration.ZERO, reply);
    }

    /** A lookup that waits asks again and again, which works through a nameserver too. */
    private void lookUp(PmixMessage message, Duration waited, Consumer<PmixMessage> reply) {
        List<Info> directives = message.infos().get(1).items();
        boolean waits = Info.find(directives, "pmix.wait")
                .filter(info -> info.type() != Info.BOOL || info.number() != 0)
                .isPresent();
        long seconds = Info.numberOf(directives, "pmix.timeout");
        askAll(
                message.infos().get(0).items().stream()
                        .<Request>map(key -> new Request.Lookup(serviceOf(key.text())))
                        .toList(),
                replies -> {
                    if (!waits || !replies.contains(null) || rank.hasDeparted()) {
                        answer(replies, reply);
                    } else if (seconds > 0 && waited.toSeconds() >= seconds) {
                        reply.accept(PmixMessage.answer(Status.TIMEOUT));
                    } else {
                        Duration pause = Collections.min(List.of(LONGEST_RETRY, FIRST_RETRY.plus(waited.dividedBy(8))));
                        timers.schedule(pause, () -> lookUp(message, waited.plus(pause), reply));
                    }
                });
    }

    private void answer(List<@Nullable Reply> replies, Consumer<PmixMessage> reply) {
        var found = new ArrayList<Info>();
        var spent = new ArrayList<Request>();
        for (Reply each : replies) {
            if (each instanceof Reply.Value value) {
                PublishedValue stored = PublishedValue.decode(value.value());
                found.add(Info.array("", Info.INFO, List.of(Info.proc("", stored.publisher()), stored.info())));
                if (stored.once()) {
                    spent.add(new Request.Unpublish(serviceOf(stored.info().key())));
                }
            }
        }
        askAll(
                spent,
                unused -> reply.accept(PmixMessage.answer(found.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, found)));
    }

    /** A refusal comes as null. */
    private void askAll(List<Request> requests, Consumer<List<@Nullable Reply>> done) {
        var replies = new ArrayList<@Nullable Reply>();
        if (requests.isEmpty()) {
            done.accept(replies);
        }
        for (Request request : requests) {
            namespace.core().onRequest(rank, request, reply -> {
                replies.add(reply instanceof Reply.Refused ? null : reply);
                if (replies.size() == requests.size()) {
                    done.accept(replies);
                }
            });
        }
    }

    /** Apart from PMI's names, whose values have no type. PMI-1 cannot spell a line end. */
    private static String serviceOf(String key) {
        return "\n" + key;
    }
}
