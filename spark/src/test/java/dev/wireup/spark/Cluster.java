package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * A standalone cluster on loopback, made of Spark's jars alone. The host 127.0.0.2 has one executor and 127.0.0.1 has
 * as many as asked, with two slots each. The driver is this JVM.
 */
final class Cluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(120);

    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

    private final Path home;
    private final int executorsOfFirstHost;
    private final Thread onExit = new Thread(this::killAll);
    private JavaSparkContext spark;

    Cluster(Path home, int executorsOfFirstHost) {
        this.executorsOfFirstHost = executorsOfFirstHost;
        this.home = home;
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    JavaSparkContext start() throws IOException {
        Path jars = Files.createDirectory(home.resolve("jars"));
        for (String jar : Files.readString(Path.of("target/spark-jars")).split(":")) {
            Files.copy(Path.of(jar), jars.resolve(Path.of(jar).getFileName()));
        }
        Path masterLog = startDaemon("master.Master", "127.0.0.1");
        Pattern announcement = Pattern.compile("spark://127.0.0.1:\\d+(?=\\s)");
        String master = await().atMost(PATIENCE)
                .until(() -> announcement.matcher(Files.readString(masterLog)), Matcher::find)
                .group();
        startDaemon(
                "worker.Worker",
                "127.0.0.1",
                "-c",
                "" + 2 * executorsOfFirstHost,
                "-m",
                "2g",
                "-d",
                home + "/work1",
                master);
        startDaemon("worker.Worker", "127.0.0.2", "-c", "2", "-m", "2g", "-d", home + "/work2", master);

        String tests = home + "/tests.jar";
        ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(jar.run(System.out, System.err, "cf", tests, "-C", "target/test-classes", "dev"))
                .isZero();
        spark = new JavaSparkContext(new SparkConf()
                .setMaster(master)
                .setAppName("wireup")
                .setJars(new String[] {System.getProperty("wireup.jar"), tests})
                .set("spark.ui.enabled", "false")
                .set("spark.local.dir", home.toString())
                .set("spark.executor.cores", "2")
                .set("spark.executor.memory", "480m")
                .set("spark.executor.extraJavaOptions", QUICK_JVM + " -Djava.io.tmpdir=" + home)
                .set("spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures", "1")
                .set("spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "1s")
                // Between the two hosts, the libraries' own traffic stays on loopback.
                .setExecutorEnv("UCX_NET_DEVICES", "lo")
                .setExecutorEnv("FI_PROVIDER", "tcp")
                .setExecutorEnv("FI_TCP_IFACE", "lo")
                .setExecutorEnv("OMPI_MCA_btl_tcp_if_include", "lo"));
        return spark;
    }

    void awaitIdleExecutors() {
        await().atMost(PATIENCE)
                .untilAsserted(() ->
                        assertThat(spark.statusTracker().getActiveStageIds()).isEmpty());
        // The driver is listed too.
        await().atMost(PATIENCE)
                .until(() -> spark.sc().statusTracker().getExecutorInfos().length == executorsOfFirstHost + 2);
    }

    /** What runs in the cluster beside Spark's own JVMs. */
    List<String> guests() {
        return processes().stream()
                .map(process -> read(process, "cmdline").replace('\0', ' '))
                .filter(command -> !command.isBlank() && !command.contains(" org.apache.spark."))
                .toList();
    }

    List<ProcessHandle> processes() {
        return ProcessHandle.allProcesses()
                .filter(process -> read(process, "environ").contains("\0HOME=" + home + "\0"))
                .toList();
    }

    /** The first 15 characters of each thread's name. */
    List<String> threads() {
        return processes().stream()
                .flatMap(process -> Stream.ofNullable(new File("/proc/" + process.pid() + "/task").list())
                        .flatMap(Stream::of)
                        .map(thread -> read(process, "task/" + thread + "/comm")))
                .toList();
    }

    /** What the driver and the executors have logged. */
    String logs() throws IOException {
        var text = new StringBuilder(Files.readString(Path.of("target/driver.log"), ISO_8859_1));
        for (String worker : List.of("work1", "work2")) {
            try (Stream<Path> files = Files.walk(home.resolve(worker))) {
                for (Path log : files.filter(file -> file.endsWith("stderr")).toList()) {
                    text.append(Files.readString(log, ISO_8859_1));
                }
            }
        }
        return text.toString();
    }

    static String read(ProcessHandle process, String file) {
        try {
            return "\0" + Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
        } catch (IOException endedOrAnothers) {
            return "";
        }
    }

    @Override
    public void close() {
        try {
            if (spark != null) {
                spark.close();
            }
        } finally {
            killAll();
            Runtime.getRuntime().removeShutdownHook(onExit);
        }
    }

    private void killAll() {
        await().atMost(PATIENCE).until(() -> {
            List<ProcessHandle> left = processes();
            left.forEach(ProcessHandle::destroyForcibly);
            return left.isEmpty();
        });
    }

    private Path startDaemon(String name, String host, String... arguments) throws IOException {
        var words = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        words.addAll(List.of(QUICK_JVM.split(" ")));
        words.addAll(List.of("-Djava.io.tmpdir=" + home, "-Dspark.master.rest.enabled=false", "-cp", home + "/jars/*"));
        words.addAll(List.of("org.apache.spark.deploy." + name, "--host", host, "--port", "0", "--webui-port", "0"));
        words.addAll(List.of(arguments));
        Path log = home.resolve(name + "-" + host + ".log");
        var command = new ProcessBuilder(words).redirectErrorStream(true).redirectOutput(log.toFile());
        command.environment()
                .putAll(Map.of(
                        // It marks every process of the cluster.
                        "HOME", home.toString(),
                        "JAVA_HOME", System.getProperty("java.home"),
                        "LC_ALL", "C.UTF-8",
                        "SPARK_HOME", home.toString(),
                        "SPARK_LOCAL_IP", host,
                        "SPARK_SCALA_VERSION", System.getProperty("spark.scala")));
        command.directory(home.toFile()).start();
        return log;
    }
}
