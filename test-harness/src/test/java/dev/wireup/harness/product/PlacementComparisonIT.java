package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Gives the same command lines to the other launchers and to {@code --like}. They really start their ranks, on a
 * machine that hwloc makes up, and a preloaded library notes the CPUs that they ask the kernel for. The hosts A and B
 * are addresses on the loopback of a network namespace, which a stand-in for ssh reaches by doing nothing.
 */
class PlacementComparisonIT extends ProductFixture {
    private static final String MACHINE = "pack:2 l3:1 group:2 [numa] l2:2 l1d:1 core:1 pu:2(indexes=2*8:1*2)";
    private static final int PEERS_PATIENCE_SECONDS = 30;
    private static final String HERE = "localhost";
    private static final String REFUSED = "refused";
    private static final Pattern OUR_LINE =
            Pattern.compile("rank (\\d+) on (\\S+) is (?:not bound|bound to CPUs? (.*))");
    private static final Pattern THEIR_LINE = Pattern.compile("@ (\\d+) (\\S+) ?(.*)");
    private static final Map<String, String> FILES = Map.of(
            "hosts", "A\nB\n",
            "counted", "A slots=3\nB slots=2\n",
            "sequence", "B\nA\nA\nB\nA\n",
            "ranks", "rank 0=localhost slot=1:0-2\nrank 1=localhost slot=0:0\nrank 2=localhost slot=1-2\n",
            "far", "rank 0=B slot=0:*\nrank 1=A slot=5,7\nrank 2=B slot=1:1\n",
            "tuning", "-mca rmaps_base_mapping_policy socket\n-mca hwloc_base_binding_policy core\n");

    @TempDir
    static Path tools;

    @BeforeEach
    void makeTheMachine() throws Exception {
        Needs.root();
        for (Map.Entry<String, String> file : FILES.entrySet()) {
            write(file.getKey(), withAddresses(file.getValue()));
        }
        if (Files.exists(tools.resolve("affinity.so"))) {
            return;
        }
        Files.writeString(tools.resolve("ssh"), """
                #!/bin/sh
                while [ "${1#-}" != "$1" ]; do shift; done
                export NODE="$1" TMPDIR="$HOME/$1"
                shift
                mkdir -p "$TMPDIR" && exec sh -c "$*"
                """);
        Files.writeString(tools.resolve("rank"), """
                #!/bin/sh
                echo "@ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} ${NODE:-localhost} $(cat "$AFFINITY_FOLDER/$$" 2>/dev/null)"
                """);
        // Open MPI 5's daemons refuse to talk over loopback alone.
        Files.writeString(tools.resolve("apart"), """
                #!/bin/sh -e
                ip link add name one type bridge
                ip address add 10.9.0.1/24 dev one
                ip link set lo up
                ip link set one up
                exec env LD_PRELOAD="${0%/*}/affinity.so" "$@"
                """);
        run("cd %s && chmod +x ssh rank apart && %s/bin/lstopo-no-graphics -i '%s' machine.xml"
                        .concat(" && cc -shared -fPIC -o affinity.so %s")
                        .formatted(
                                tools,
                                Needs.conda("mpich5"),
                                MACHINE,
                                CHECKOUT.resolve("test-harness/src/test/c/made-up-affinity.c")))
                .ok();
    }

    static Stream<Arguments> sameLines() throws IOException {
        return casesIn(Files.readAllLines(CHECKOUT.resolve("test-harness/src/test/placements.txt")).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#")));
    }

    static Stream<Arguments> listedLines() throws IOException {
        return casesIn(Files.readAllLines(CHECKOUT.resolve("docs/running/placement.md")).stream()
                .dropWhile(line -> !line.equals("## Where the other launchers differ"))
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.substring(1).replace("`", "")));
    }

    @ParameterizedTest
    @MethodSource("sameLines")
    void ranksGoWhereThatLauncherPutsThem(String launcher, String line, boolean refused) throws Exception {
        Result theirs = runTheirs(launcher, line);
        assertThat(theirs.status() != 0).as(theirs.stderr()).isEqualTo(refused);
        assertThat(ours(launcher, line)).as(theirs.stderr()).isEqualTo(placesOf(theirs));
    }

    @ParameterizedTest
    @MethodSource("listedLines")
    void whatTheManualListsAsDifferentIsSo(String launcher, String line) throws Exception {
        assertThat(ours(launcher, line)).isNotEqualTo(REFUSED).isNotEqualTo(placesOf(runTheirs(launcher, line)));
    }

    /** The first cell names launchers, the second is a command line, and a third may say that it is refused. */
    private static Stream<Arguments> casesIn(Stream<String> rows) {
        return rows.map(row -> row.split("\\|", -1))
                .flatMap(cells -> Stream.of(cells[0].strip().split("[, ]+", -1))
                        .map(launcher -> Arguments.of(
                                launcher,
                                cells[1].strip(),
                                cells[cells.length - 1].strip().equals(REFUSED))));
    }

    private Result runTheirs(String launcher, String line) throws Exception {
        String command = switch (launcher) {
            case "openmpi4" -> "mpirun.openmpi --allow-run-as-root";
            case "openmpi5" -> Needs.conda("ompi5") + "/bin/mpirun --allow-run-as-root";
            case "hydra" -> Needs.conda("mpich5") + "/bin/mpiexec -localhost 127.0.0.1";
            default -> Needs.conda("impi") + "/bin/mpiexec.hydra -localhost 127.0.0.1";
        };
        String script = """
                export HWLOC_XMLFILE=TOOLS/machine.xml HWLOC_THISSYSTEM=1 AFFINITY_FOLDER=$PWD TMPDIR=$PWD
                export {OMPI_MCA_plm_rsh_agent,PRTE_MCA_plm_ssh_agent}=TOOLS/ssh
                export {HYDRA_LAUNCHER_EXEC,I_MPI_HYDRA_BOOTSTRAP_EXEC}=TOOLS/ssh
                unshare --net TOOLS/apart %s TOOLS/rank </dev/null
                """.replace("TOOLS", tools.toString())
                .formatted(withAddresses(line).replaceFirst("^((?:\\w+=\\S+ ?)*)", "$1 " + command + " "));
        Running first = start(script);
        if (first.process().waitFor(PEERS_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            return first.finish();
        }
        // A daemon of Open MPI 5 now and then hangs between fork and exec.
        processes().forEach(ProcessHandle::destroyForcibly);
        return run(script);
    }

    private static String placesOf(Result theirs) {
        return theirs.status() == 0 ? placesIn(theirs.stdout(), THEIR_LINE) : REFUSED;
    }

    private String ours(String launcher, String line) throws Exception {
        var environment = new HashMap<>(Map.of("HWLOC_XMLFILE", tools + "/machine.xml"));
        var words = new ArrayList<>(Values.words("the test", withAddresses(line)));
        while (!words.isEmpty() && words.get(0).matches("\\w+=.*")) {
            String[] variable = words.remove(0).split("=", 2);
            environment.put(variable[0], variable[1]);
        }
        words.addAll(0, List.of("run", "--do-not-launch", "--like", launcher));
        words.add("rank");
        UserFiles files = (path, limit) -> Files.readString(folder.resolve(path));
        try {
            var context = new Context(environment, HERE, files, 1, Topology.ofThisMachine(List.of(0)));
            return placesIn(((Command.Print) CommandLine.parse(words, context)).text(), OUR_LINE);
        } catch (UsageException e) {
            return REFUSED;
        }
    }

    private static String placesIn(String text, Pattern line) {
        var places = new TreeMap<Integer, String>();
        line.matcher(text).results().forEach(match -> {
            String cpus = Objects.requireNonNullElse(match.group(3), "");
            places.put(
                    Integer.valueOf(match.group(1)),
                    match.group(2) + ":" + (cpus.isEmpty() ? "0-15" : RangeSet.of(numbersIn(cpus))));
        });
        assertThat(places).as(text).isNotEmpty();
        return places.toString();
    }

    private static BitSet numbersIn(String list) {
        var numbers = new BitSet();
        Stream.of(list.split(",", -1))
                .forEach(range -> numbers.or(RangeSet.parse(range).toBits()));
        return numbers;
    }

    private static String withAddresses(String text) {
        return text.replaceAll("\\bA\\b", "127.0.0.2").replaceAll("\\bB\\b", "127.0.0.3");
    }
}
