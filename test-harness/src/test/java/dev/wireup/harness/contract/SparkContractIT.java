package dev.wireup.harness.contract;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.wireup.harness.product.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The stages are run by ContractDriver, of the Spark module's tests, which describes the files that pass. */
@Tag("spark")
class SparkContractIT extends Contract {
    private static final Path MODULE = CHECKOUT.resolve("spark");

    @TempDir
    static Path home;

    private static Process driver;

    @BeforeAll
    static void startCluster() throws Exception {
        String jar = MODULE + "/target/spark-" + System.getProperty("wireup.version") + "-all.jar";
        var classPath = new ArrayList<>(
                List.of("target/test-classes", jar, Files.readString(MODULE.resolve("target/spark-jars"))));
        Stream.of(System.getProperty("java.class.path").split(":"))
                .filter(entry -> entry.matches(".*/(assertj|awaitility|hamcrest)[^/]*"))
                .forEach(classPath::add);
        var words = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-XX:TieredStopAtLevel=1"));
        Stream.of("java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")
                .forEach(name -> words.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
        words.addAll(List.of("-Dwireup.jar=" + jar, "-Dspark.scala=" + System.getProperty("spark.scala")));
        words.addAll(List.of("-cp", String.join(":", classPath), "dev.wireup.spark.ContractDriver", home.toString()));
        var command =
                new ProcessBuilder(words).directory(MODULE.toFile()).redirectError(ProcessBuilder.Redirect.INHERIT);
        command.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        driver = command.start();
        assertThat(driver.inputReader().readLine()).isEqualTo("ready");
    }

    @AfterAll
    static void stopCluster() throws Exception {
        driver.getOutputStream().close();
        assertThat(driver.waitFor(2, TimeUnit.MINUTES)).isTrue();
    }

    @Override
    Way way() {
        return Way.SPARK;
    }

    @Override
    String hostOf(int rank) {
        return "127\\.0\\.0\\.[12]";
    }

    @Override
    Launch launch(String settings, String command) throws IOException {
        write("command", command.replace(' ', '\n'));
        // The status is in the report. A case that asks for one gives it this name too.
        write("properties", ("WIREUP_REPORT=" + folder + "/report " + settings).replaceAll(" +", "\n"));
        var stage = new Stage();
        driver.outputWriter().write(folder + "\n");
        driver.outputWriter().flush();
        return stage;
    }

    @Override
    void assertNothingElseIsLeft() {
        assertThat(driver.descendants()
                        .map(process -> process.info().commandLine().orElse("")))
                .isNotEmpty()
                .allMatch(command -> command.contains(" org.apache.spark."));
        assertThat(ProcessHandle.allProcesses().filter(this::isInTheTestsFolder).map(ProcessHandle::info))
                .isEmpty();
        assertThat(home.toFile().list()).noneMatch(name -> name.startsWith("wireup"));
    }

    /** An orphan is no longer the driver's descendant, but stays where its script went. */
    private boolean isInTheTestsFolder(ProcessHandle process) {
        try {
            return Files.isSameFile(Path.of("/proc/" + process.pid() + "/cwd"), folder);
        } catch (IOException endedOrAnothers) {
            return false;
        }
    }

    private final class Stage implements Launch {
        private final Map<Path, Integer> loggedBefore = new HashMap<>();

        Stage() throws IOException {
            for (Path log : executorLogs()) {
                loggedBefore.put(log, (int) Files.size(log));
            }
        }

        @Override
        public long id() throws Exception {
            String jobs = run("wireup status").ok().stdout();
            Matcher job = Pattern.compile("job (\\d+): .*, spark .*" + Pattern.quote(folder.toString()))
                    .matcher(jobs);
            assertThat(job.find()).as(jobs).isTrue();
            return Long.parseLong(job.group(1));
        }

        @Override
        public String log() throws IOException {
            var text = new StringBuilder();
            for (Path log : executorLogs()) {
                text.append(Files.readString(log, ISO_8859_1).substring(loggedBefore.getOrDefault(log, 0)));
            }
            return text.toString();
        }

        @Override
        public Result finish() throws Exception {
            Path records = folder.resolve("records");
            Path exception = folder.resolve("exception");
            await().atMost(Duration.ofSeconds(100)).until(() -> Files.exists(records) || Files.exists(exception));
            if (Files.exists(records)) {
                return new Result(status(), Files.readString(records), "");
            }
            // A stage that was refused has no report.
            return new Result(Files.exists(folder.resolve("report")) ? status() : -1, "", Files.readString(exception));
        }

        private int status() throws IOException {
            return json("report").get("exit_status").getAsInt();
        }

        private static List<Path> executorLogs() throws IOException {
            var logs = new ArrayList<Path>();
            for (String worker : List.of("work1", "work2")) {
                try (Stream<Path> files = Files.walk(home.resolve(worker), 3)) {
                    files.filter(file -> file.endsWith("stderr")).forEach(logs::add);
                }
            }
            return logs;
        }
    }
}
