package dev.wireup.pmix.node;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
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
import java.util.stream.Stream;

/** One rank's publish, lookup or unpublish of PMIx's, on the job's names. Agent thread only. */
record PmixNames(NodeCore core, LocalRank rank, Timers timers, Consumer<PmixMessage> reply) {
    private static final int UNTIL_FIRST_READ = 1;
    private static final Duration FIRST_RETRY = Duration.ofMillis(2);
    private static final Duration LONGEST_RETRY = Duration.ofMillis(200);

    void publish(PmixMessage message) {
        boolean once = Info.numberOf(message.infos(), "pmix.persist") == UNTIL_FIRST_READ;
        Stream<Request> requests = message.infos().stream()
                .filter(info -> !info.key().startsWith("pmix."))
                .map(info -> new Request.Publish(
                        serviceOf(info.key()), new PublishedValue(once, message.who(), info).encode()));
        askAll(requests, replies -> answer(anyRefused(replies) ? Status.DUPLICATE_KEY : Status.SUCCESS));
    }

    void unpublish(PmixMessage message) {
        int ifAllGranted = message.infos().isEmpty() ? Status.NOT_SUPPORTED : Status.SUCCESS;
        Stream<Request> requests = message.infos().stream().map(key -> new Request.Unpublish(serviceOf(key.text())));
        askAll(requests, replies -> answer(anyRefused(replies) ? Status.NOT_FOUND : ifAllGranted));
    }

    /** A lookup that waits asks again and again, which works through a nameserver too. */
    void lookUp(PmixMessage message, Duration waited) {
        List<Info> keys = message.infos().get(0).items();
        List<Info> directives = message.infos().get(1).items();
        boolean waits = Info.find(directives, "pmix.wait").filter(Info::isSet).isPresent();
        long seconds = Info.numberOf(directives, "pmix.timeout");
        askAll(keys.stream().map(key -> new Request.Lookup(serviceOf(key.text()))), replies -> {
            if (!waits || !anyRefused(replies) || rank.hasDeparted()) {
                answerLookup(replies);
            } else if (seconds > 0 && waited.toSeconds() >= seconds) {
                answer(Status.TIMEOUT);
            } else {
                Duration pause = Collections.min(List.of(LONGEST_RETRY, FIRST_RETRY.plus(Timers.divide(waited, 8))));
                timers.schedule(pause, () -> lookUp(message, waited.plus(pause)));
            }
        });
    }

    private void answerLookup(List<Reply> replies) {
        var found = new ArrayList<Info>();
        var spent = new ArrayList<Request>();
        for (Reply each : replies) {
            if (each instanceof Reply.Value value) {
                PublishedValue stored = PublishedValue.decode(value.value());
                found.add(Info.list(List.of(Info.proc("", stored.publisher()), stored.info())));
                if (stored.once()) {
                    spent.add(new Request.Unpublish(serviceOf(stored.info().key())));
                }
            }
        }
        int status = found.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS;
        askAll(spent.stream(), unused -> reply.accept(PmixMessage.answer(status, found)));
    }

    private void answer(int status) {
        reply.accept(PmixMessage.answer(status));
    }

    private void askAll(Stream<Request> all, Consumer<List<Reply>> done) {
        List<Request> requests = all.toList();
        var replies = new ArrayList<Reply>();
        if (requests.isEmpty()) {
            done.accept(replies);
        }
        for (Request request : requests) {
            core.onRequest(rank, request, each -> {
                replies.add(each);
                if (replies.size() == requests.size()) {
                    done.accept(replies);
                }
            });
        }
    }

    private static boolean anyRefused(List<Reply> replies) {
        return replies.stream().anyMatch(Reply.Refused.class::isInstance);
    }

    /** Apart from PMI's names, whose values have no type. PMI-1 cannot spell a line end. */
    private static String serviceOf(String key) {
        return "\n" + key;
    }
}
