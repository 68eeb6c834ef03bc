package dev.wireup.harness.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.wireup.harness.product.MpiFixture;
import dev.wireup.harness.product.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** What the contract's cases are written in, and what a way to launch provides. A job is four ranks on two nodes. */
@Tag("contract")
abstract class ContractFixture extends MpiFixture {
    /** Lets a script speak PMI-1, through a descriptor or a port. The marker files tell that all ranks are ready. */
    private static final String PRELUDE = """
            #!/bin/bash
            cd "$(dirname "$0")"
            pmi() { echo "cmd=$*" >&"$PMI_FD"; read -r -u "$PMI_FD" REPLY; }
            init() {
                if [ -z "$PMI_FD" ]; then
                    exec {PMI_FD}<>"/dev/tcp/${PMI_PORT/://}"
                    pmi initack "pmiid=$PMI_ID"
                    for setting in size rank debug; do read -r -u "$PMI_FD"; done
                fi
                pmi init pmi_version=1 pmi_subversion=1
            }
            meet() {
                touch "ready.$PMI_RANK"
                until [[ -e ready.0 && -e ready.1 && -e ready.2 && -e ready.3 ]]; do sleep 0.1; done
            }
            """;

    abstract Way way();

    /** A pattern for the name of this rank's host. */
    String hostOf(int rank) {
        return rank < 2 ? "a" : "b";
    }

    /** The settings are {@code NAME=VALUE} and the command is words, both with nothing that a shell would change. */
    abstract Launch launch(String settings, String command) throws Exception;

    /** The next job is to start cold, and not in this way. */
    void expectColdStart() {
        fail("only a pooled job can start cold instead");
    }

    /** What this way keeps outside the test's own folder and processes, which are checked in any case. */
    void assertNothingElseIsLeft() throws Exception {}

    @AfterEach
    void theWayHasLeftNothing() {
        await().pollInSameThread().untilAsserted(this::assertNothingElseIsLeft);
    }

    /** Whether the manual's table lists this way in that row. */
    boolean isExcepted(String name) throws IOException {
        return Exceptions.read().getOrDefault(name, List.of()).contains(way());
    }

    /** For a job that asks for libpmi or has a bad setting. */
    Launch launchUnfitForAPool(String settings, String command) throws Exception {
        if (isExcepted("Cold start")) {
            expectColdStart();
        }
        return launch(settings, command);
    }

    /** Each rank runs this text, and is offered PMI alone. */
    Launch launchScript(String settings, String text) throws Exception {
        return launch("WIREUP_PMI=pmi " + settings, script(text));
    }

    /** Returns the command that runs this text in the test's folder. */
    String script(String text) throws IOException {
        Path file = write("rank", PRELUDE + text);
        assertThat(file.toFile().setExecutable(true)).isTrue();
        return file.toString();
    }

    String rank(int rank) {
        return "rank " + rank + " on " + hostOf(rank);
    }

    /** It failed with this status, and the last message of ours matches. */
    static void assertFailed(Result result, int status, String cause) {
        assertThat(causeOf(result)).as(result.stderr()).matches(cause);
        assertThat(result.status()).as(result.stderr()).isEqualTo(status);
    }

    /** No rank ran, and one message of ours says why. */
    void assertRefused(Result result, String reason) {
        assertThat(result.stderr()).containsPattern("wireup: .*" + reason);
        assertThat(result.status()).isNotZero();
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    private static String causeOf(Result result) {
        return Pattern.compile("wireup: (.*)")
                .matcher(result.stderr())
                .results()
                .map(message -> message.group(1))
                .reduce("", (earlier, later) -> later);
    }

    JsonObject json(String file) throws IOException {
        return JsonParser.parseString(Files.readString(folder.resolve(file))).getAsJsonObject();
    }

    static List<JsonObject> objects(JsonObject parent, String name) {
        return parent.getAsJsonArray(name).asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }
}
