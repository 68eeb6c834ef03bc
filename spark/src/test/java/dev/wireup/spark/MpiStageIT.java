package dev.wireup.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Stages on one real cluster. After every test no process, thread or file may be left. */
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("spark")
class MpiStageIT {
    private static final int SLOTS = 6;

    /** Leaves a child with no environment, and a grandchild in a session of its own. */
    private static final String OFFSPRING = "env -i HOME=$HOME sleep 601 & (setsid sleep 602 &); ";

    @TempDir
    static Path home;

    private static Cluster cluster;
    private static JavaSparkContext spark;

    @TempDir
    Path folder;

    private Set<String> sharedMemoryBefore;

    @BeforeAll
    static void startCluster() throws IOException {
        cluster = new Cluster(home, 2);
        spark = cluster.start();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @BeforeEach
    void awaitCluster() {
        cluster.awaitIdleExecutors();
        sharedMemoryBefore = Set.of(new File("/dev/shm").list());
    }

    @AfterEach
    void nothingIsLeftBehind() {
        await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
            assertThat(cluster.guests()).isEmpty();
            // A file of some other job on this machine goes away by itself.
            assertThat(new File("/dev/shm").list())
                    .filteredOn(name -> name.matches("(mpich_|wireup-|vader_|sm_segment).*"))
                    .isSubsetOf(sharedMemoryBefore);
            assertThat(cluster.threads())
                    .isNotEmpty()
                    .filteredOn(name -> name.contains("wireup"))
                    .isEmpty();
        });
    }

    @Test
    void theManualsExampleRunsAShippedProgram() throws Exception {
        spark.addFile(Library.MPICH_5
                .compile("examples/total.c", home.resolve("total"))
                .toString());

        JavaRDD<String> numbers = spark.parallelize(List.of("1", "2", "3", "4"), 2);
        List<String> lines = MpiStage.pipe(numbers, List.of("./total")).collect();

        String[] blocks =
                Files.readString(Path.of("../docs/embedding/spark.md")).split("```\\w*\n");
        assertThat(lines).isEqualTo(blocks[3].lines().toList());
        assertThat(Files.readString(Path.of("src/test/java/dev/wireup/spark/MpiStageIT.java")))
                .contains(blocks[1].indent(8));
    }

    @ParameterizedTest
    @EnumSource
    void theRanksOfAHostAreOneNodeAcrossItsExecutors(Library library) throws Exception {
        List<String> lines = MpiStage.pipe(nothing(SLOTS), List.of(cases(library), "world"))
                .map(line -> line + " " + TaskLocation.here().host())
                .collect();

        assertThat(lines).hasSize(SLOTS);
        for (int rank = 0; rank < SLOTS; rank++) {
            assertThat(lines.get(rank))
                    .matches("rank=" + rank + " size=6 sum=15 node=(4 app=0 127.0.0.1|2 app=0 127.0.0.2)");
        }
    }

    @Test
    void streamsLargerThanAnExecutorsHeapFlowWhileOtherRanksReadNothingOrEndEarly() {
        String record = "é".repeat(500);
        JavaRDD<String> input = spark.parallelize(List.of(600_000, Integer.MAX_VALUE, 5000), 3)
                .flatMap(count -> Stream.generate(() -> record).limit(count).iterator());
        String script = "case $PMI_RANK in 0) cat;; 1) printf %s \"$0\";; 2) exec >&-; wc -l >\"$1\";; esac";
        String text = "$(é) 'x' \r";

        Map<String, Long> counts = MpiStage.pipe(input, List.of("sh", "-c", script, text, folder + "/count"))
                .countByValue();

        assertThat(new HashMap<>(counts)).isEqualTo(Map.of(record, 600_000L, text, 1L));
        assertThat(folder.resolve("count")).hasContent("5000");
    }

    @Test
    void aCrashedRankIsBlamedWithItsLastWordsAndNotItsPeers() throws Exception {
        String script = OFFSPRING + "seq 30 | sed s/^/$PMI_RANK:/ >&2; exec " + cases(Library.MPICH_5) + " crash";

        assertThatThrownBy(() -> shell(SLOTS, script).collect())
                .message()
                .containsPattern("wireup: rank 1 on 127.0.0.[12] exited with status 139 or was killed by signal 11"
                        + " \\(SIGSEGV\\)\nThe last lines of rank 1's stderr:\n  1:11\n(  1:\\d+\n){18}  1:30\n");
        assertThat(cluster.logs()).contains("rank 5's stderr: 5:1\n");
    }

    @Test
    void aMissingProgramIsNamed() {
        assertThatThrownBy(() -> MpiStage.pipe(nothing(2), List.of("./absent")).collect())
                .hasMessageContainingAll("exited with status 127", "./absent: No such file");
    }

    @Test
    void noPartitionEndsIfAnotherRankFailsLater() {
        String script = "cd " + folder + "; if [ $PMI_RANK = 0 ]; then echo $$ >new; mv new pid; exit; fi;"
                + " until [ -e pid ] && [ ! -e /proc/$(cat pid) ]; do sleep 0.1; done; exit 3";
        String ended = folder + "/ended";

        assertThatThrownBy(() -> shell(2, script).foreachPartition(lines -> {
                    lines.forEachRemaining(line -> {});
                    Files.writeString(Path.of(ended), "");
                }))
                .message()
                .containsPattern("wireup: rank 1 on 127.0.0.[12] exited with status 3\n");
        assertThat(Path.of(ended)).doesNotExist();
    }

    @Test
    void anErrorInTheInputIsTheStagesErrorAndNotTheRankThatItKills() {
        JavaRDD<String> input = spark.parallelize(List.of("1", "x", "3"), 3).map(word -> "" + Integer.parseInt(word));

        assertThatThrownBy(() -> MpiStage.pipe(input, List.of("sleep", "600")).collect())
                .hasMessageContaining("NumberFormatException")
                .hasMessageNotContaining("wireup: ");
    }

    @Test
    void aRankRunsToItsEndWhenOnlyItsFirstLineIsRead() {
        JavaRDD<String> first = shell(2, "seq 1000000; exit $((PMI_RANK * 4))")
                .mapPartitions(lines -> List.of(lines.next()).iterator());

        assertThatThrownBy(first::collect).message().containsPattern("rank 1 on 127.0.0.[12] exited with status 4");
    }

    @Test
    void aRankIsNeverGivenOnlyAPartOfItsInput() {
        JavaRDD<String> endless = spark.parallelize(List.of("y"), 1)
                .flatMap(word -> Stream.generate(() -> word).iterator());
        JavaRDD<String> first = MpiStage.pipe(endless, List.of("cat"))
                .mapPartitions(lines -> List.of(lines.next()).iterator());

        assertThatThrownBy(first::collect).hasMessageContaining("before the rank had all its input");
    }

    @Test
    void aCancelledJobLeavesNothingAndNeverShowedItsTicket() throws Exception {
        JavaFutureAction<List<String>> job = shell(SLOTS, OFFSPRING + "exec " + cases(Library.OPEN_MPI_4) + " deadlock")
                .collectAsync();
        await().atMost(Cluster.PATIENCE)
                .untilAsserted(() -> assertThat(cluster.guests())
                        .filteredOn(command -> command.endsWith("sleep 602 "))
                        .hasSize(SLOTS));
        for (ProcessHandle process : cluster.processes()) {
            assertThat(Cluster.read(process, "cmdline") + Cluster.read(process, "environ"))
                    .doesNotContain("wireup-ticket");
        }

        assertThat(job.cancel(true)).isTrue();

        assertThat(cluster.logs()).contains("Running task").doesNotContain("wireup-ticket");
    }

    @Test
    void aKilledExecutorLeavesNothingAndTheRetryIsANewWorld() throws Exception {
        // Rank 0's executor holds the root and a node. It is killed once MPICH has made its shared memory.
        String script = "cd " + folder + "; echo $PMI_JOBID >>worlds; [ -e retry ] && exec $0 world; " + OFFSPRING
                + "[ $PMI_RANK = 0 ] && echo $PPID >executor; exec $0 deadlock";
        JavaFutureAction<List<String>> job = MpiStage.pipe(
                        nothing(4), List.of("sh", "-c", script, cases(Library.MPICH_5)))
                .repartition(1)
                .collectAsync();
        await().atMost(Cluster.PATIENCE)
                .untilAsserted(() -> assertThat(cluster.processes())
                        .filteredOn(process -> Cluster.read(process, "cmdline").endsWith("\0deadlock\0")
                                && Cluster.read(process, "maps").contains("/dev/shm/"))
                        .hasSize(4));
        Files.createFile(folder.resolve("retry"));

        long executor =
                Long.parseLong(Files.readString(folder.resolve("executor")).strip());
        assertThat(ProcessHandle.of(executor).orElseThrow().destroyForcibly()).isTrue();

        assertThat(job.get()).hasSize(4).allMatch(line -> line.contains("size=4 sum=6"));
        assertThat(Set.copyOf(Files.readAllLines(folder.resolve("worlds")))).hasSize(2);
    }

    @Test
    void anExecutorMayPauseOnlyAsLongAsSparkLetsIt() {
        spark.sc().conf().set(Program.NODE_TIMEOUT, "2s");
        // With every slot taken, a node on the other host is left to notice.
        JavaRDD<String> paused = shell(
                SLOTS,
                "cd " + folder
                        + "; : >$PMI_RANK; [ $PMI_RANK = 0 ] || exec sleep 600; until [ $(ls | wc -l) = $PMI_SIZE ];"
                        + " do sleep 0.1; done; kill -STOP $PPID; sleep 4; kill -CONT $PPID; exec sleep 600");
        spark.sc().conf().remove(Program.NODE_TIMEOUT);

        assertThatThrownBy(paused::count)
                .message()
                .containsPattern("wireup: .*lost .*127.0.0.[12]|wireup: 127.0.0.[12] lost");
    }

    @Test
    void aResultThatIsOnlyPartlyCachedFailsInTime() {
        spark.sc().conf().set(Program.JOIN_TIMEOUT, "3s");
        JavaRDD<String> cached = shell(2, "echo").cache();
        spark.sc().conf().remove(Program.JOIN_TIMEOUT);
        assertThat(cached.count()).isEqualTo(2);
        var blocks = spark.env().blockManager().master();
        var lost = new RDDBlockId(cached.id(), 1);
        blocks.removeBlock(lost);
        await().until(() -> !blocks.contains(lost));

        assertThatThrownBy(cached::count).hasMessageContaining("wireup: rank 1 waited 3 s for the other tasks");
    }

    @Test
    void whatCannotRunIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiStage.pipe(nothing(1), List.of()))
                .withMessageContaining("no program");
        assertThatIllegalArgumentException().isThrownBy(() -> shell(1, "\0")).withMessageContaining("NUL");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiStage.pipe(spark.emptyRDD(), List.of("true")))
                .withMessageContaining("no partition");
        assertThatThrownBy(() -> shell(1, "\uD800").collect())
                .hasMessageContaining("word 2 of the command cannot be written");
        assertThatThrownBy(() -> shell(SLOTS + 1, "true").collect()).hasMessageContaining("more slots");
        assertThatThrownBy(() -> MpiStage.pipe(shell(1, "true"), List.of("cat")).collect())
                .hasMessageContaining("two MPI programs");
    }

    private static JavaRDD<String> nothing(int partitions) {
        return spark.parallelize(List.<String>of(), partitions);
    }

    private static JavaRDD<String> shell(int ranks, String script) {
        return MpiStage.pipe(nothing(ranks), List.of("sh", "-c", script));
    }

    private static String cases(Library library) throws Exception {
        return library.compile("test-harness/src/test/c/mpi-cases.c", home.resolve(library.name()))
                .toString();
    }
}
