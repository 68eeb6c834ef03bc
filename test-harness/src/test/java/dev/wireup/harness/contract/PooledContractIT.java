package dev.wireup.harness.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** One pool serves every case. A job that is to run in it can find no Java, and must show in the pool's count. */
@Tag("pool")
class PooledContractIT extends Contract {
    private static final String NAME = "contract-" + UUID.randomUUID();

    @TempDir
    static Path home;

    private static List<Path> filesOfTheIdlePool;

    private int done;
    private int startedCold;
    private boolean nextStartsCold;

    @BeforeAll
    static void startPool() throws Exception {
        pool("start --warm-up 0 -launcher fork -hosts a:2,b:2 --name " + NAME);
        // The first script makes each daemon's folders.
        wireup(Map.of("WIREUP_POOL", NAME), "run sh -c true");
        filesOfTheIdlePool = files();
    }

    @AfterAll
    static void stopPool() throws Exception {
        pool("stop --name " + NAME);
        assertThat(home).isEmptyDirectory();
    }

    @BeforeEach
    void noteCounts() throws Exception {
        Matcher counts =
                Pattern.compile(NAME + ": .* (\\d+) done, (\\d+) started cold").matcher(pool("list"));
        assertThat(counts.find()).isTrue();
        done = Integer.parseInt(counts.group(1));
        startedCold = Integer.parseInt(counts.group(2));
    }

    @Override
    Way way() {
        return Way.POOLED;
    }

    @Override
    void expectColdStart() {
        nextStartsCold = true;
    }

    @Override
    Launch launch(String settings, String command) throws IOException {
        String java = nextStartsCold ? "" : " WIREUP_JAVA=/absent";
        startedCold += nextStartsCold ? 1 : 0;
        done += nextStartsCold ? 0 : 1;
        nextStartsCold = false;
        return new CommandLaunch(start(settings + java + " WIREUP_POOL=" + NAME + " exec mpiexec " + command));
    }

    @Override
    void assertNothingElseIsLeft() throws Exception {
        assertThat(pool("list"))
                .containsPattern(NAME + ": .* 0 running, " + done + " done, " + startedCold + " started cold");
        assertThat(files()).hasSameElementsAs(filesOfTheIdlePool);
    }

    private static List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(home)) {
            // A server that is kept for the next job has a folder, and the topology is kept too.
            return files.filter(file -> !file.toString().contains("/pmix-") && !file.endsWith("topology.xml"))
                    .toList();
        }
    }

    private static String pool(String words) throws Exception {
        return wireup(Map.of(), "pool " + words);
    }

    private static String wireup(Map<String, String> variables, String words) throws Exception {
        var command = new ProcessBuilder(Stream.concat(Stream.of(PRODUCT + "/bin/wireup"), Stream.of(words.split(" ")))
                .toList());
        command.environment().putAll(variables);
        command.environment().put("TMPDIR", home.toString());
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
