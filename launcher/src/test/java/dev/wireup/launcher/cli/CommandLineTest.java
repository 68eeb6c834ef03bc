package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Staging;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    private final Map<String, String> environment = new HashMap<>(Map.of("HOME", "/home/u", "KEPT", "yes"));
    private String file = "";

    private Command parse(String line) throws UsageException {
        return parseWhole("run " + line);
    }

    private Command parseWhole(String line) throws UsageException {
        return CommandLine.parse(
                List.of(line.strip().split(" ")),
                new Context(
                        environment,
                        "here",
                        (path, limit) -> file,
                        Runtime.getRuntime().availableProcessors(),
                        Topology.ofThisMachine(List.of(0))));
    }

    private JobSpec job(String line) throws UsageException {
        return ((Command.Run) parse(line)).job();
    }

    @Test
    void theDefaultIsOneUnboundRankThatReadsStdin() throws UsageException {
        JobSpec job = job("a.out -n 2");
        var program = new LaunchSpec.Program(1, List.of("a.out", "-n", "2"), "", "", Optional.empty(), Map.of(), "");

        assertThat(job.launch())
                .usingRecursiveComparison()
                .isEqualTo(new LaunchSpec(
                        List.of(program),
                        environment,
                        RangeSet.only(0),
                        Binding.NONE,
                        new LaunchSpec.RankOptions(
                                LaunchSpec.Protocol.AUTO,
                                false,
                                false,
                                new Recording(false, Recording.Trace.NONE, Recording.Hold.NOWHERE),
                                LaunchSpec.Buffering.AUTO),
                        Duration.ofSeconds(10),
                        Staging.NONE));
        assertThat(job.streams())
                .isEqualTo(new JobSpec.Streams(
                        false,
                        false,
                        false,
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        JobSpec.Markup.NONE,
                        false));
        assertThat(job.cluster().launcher()).isEqualTo(ClusterSpec.Launcher.NONE);
        assertThat(job.cluster().nodeTimeout()).hasSeconds(30);
        assertThat(List.of(job.timeout(), job.settings().fenceTimeout())).containsOnly(Duration.ZERO);
        assertThat(job.directModex()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--np 3 --tag-output --bind-to core --timeout 1.5 -x A=b=c --wd /w --oversubscribe p",
                "-n=3 -prepend-rank -bind-to=CORE --timeout=1.50 -genv=A=b=c -wdir=/w --allow-run-as-root -- p",
                "-NP 3 -l -bind-to core -timeout 1.5 -env A b=c -wdir /w p :"
            })
    void everySpellingMeansTheSame(String line) throws UsageException {
        assertThat(job(line))
                .usingRecursiveComparison()
                .isEqualTo(job("-n 3 -l -bind-to core -timeout 1.5 -genv A b=c -wdir /w p"));
    }

    @Test
    void aProgramsOwnOptionsWinAndGlobalOnesHoldWhereverTheyStand() throws UsageException {
        JobSpec job = job("-genvnone -env A own -wdir d one : -n 2 -genv A : -x KEPT -x UNSET -envlist HOME two");

        assertThat(job.launch().programs())
                .containsExactly(
                        new LaunchSpec.Program(
                                1,
                                List.of("one"),
                                "d",
                                "",
                                Optional.of(Set.of()),
                                Map.of("A", "own", "KEPT", "yes"),
                                ""),
                        new LaunchSpec.Program(
                                2,
                                List.of("two"),
                                "",
                                "",
                                Optional.of(Set.of("HOME")),
                                Map.of("A", ":", "KEPT", "yes"),
                                ""));
        assertThat(job.launch().appnumsOf(RangeSet.below(3))).containsExactly(0, 1, 1);
    }

    @Test
    void theTimeoutOptionWinsOverTheVariable() throws UsageException {
        environment.put("MPIEXEC_TIMEOUT", " 7 ");
        assertThat(job("p").timeout()).hasSeconds(7);
        assertThat(job("-timeout -1 p").timeout()).isZero();
        environment.put("MPIEXEC_TIMEOUT", "soon");
        assertThatThrownBy(() -> job("p")).hasMessageStartingWith("MPIEXEC_TIMEOUT needs a number of seconds");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ""                       | no program given
            -n 2                     | no program given after its options
            p : -n 2                 | no program given after its options
            -n                       | -n needs N
            -genv A                  | -genv needs NAME VALUE
            -n two p                 | -n needs a whole number from 1 to the limit of 1048576, not 'two'
            -n 0 p                   | -n needs a whole number
            -n 99999999999 p         | -n needs a whole number
            -n 16384 p : q           | 16385 ranks on here are more than the limit of 16384
            -n 1 -np 2 p             | -np is given twice
            --tagoutput p            | unknown option --tagoutput; did you mean --tag-output?
            -genvlst A p             | unknown option -genvlst; did you mean -genvlist?
            -tcp p                   | unknown option -tcp; see --help
            -check_mpi p             | unknown option -check_mpi; see --help
            -X A p                   | unknown option -X; did you mean -x?
            --tree star p            | --tree needs 'auto', 'flat'
            --tree-crossover 9,8 p   | --tree-crossover needs a whole number from 9
            --node-timeout 0.5 p     | --node-timeout needs at least 1 second
            -launcher rsh p          | -launcher needs 'fork', 'ssh', 'slurm', 'pbs', 'lsf', 'sge' or 'manual'
            -l=1 p                   | -l takes no value
            -bind-to rack p          | -bind-to needs none, hwthread, core
            --grace NaN p            | --grace needs a number of seconds
            --stdin 1 p              | --stdin names rank 1, but the last rank is 0
            -x =1 p                  | -x needs a name
            -outfile-pattern o%q p   | -outfile-pattern needs a name in which % is followed by
            -configfile f            | 'f' names no program
            """)
    void aMistakeIsNamed(String line, String message) {
        assertThatThrownBy(() -> parse(line)).isInstanceOf(UsageException.class).hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-n 2 -env A 1 solver 'two words' \"\"\n-n 1 viewer\n",
                "\u00ef\u00bb\u00bf-n 2 -env A 1 solver 'two words' \"\"\r\n\r\n-n 1 viewer",
                "-n 2 -env A 1 solver 'two words' \"\"\r-n 1 viewer\r",
                "# it's a comment\n\t-NP  2\t-ENV A 1 \\ \r\n  solver two' 'words ''  # another\n \n:\n-n 1 viewer :\n"
            })
    void aConfigFileAsPeopleSaveItEqualsTheCommandLine(String content) throws UsageException {
        file = content;
        List<String> typed = List.of("run", "-n", "2", "-env", "A", "1", "solver", "two words", "", ":", "viewer");

        assertThat(parse("-configfile f"))
                .usingRecursiveComparison()
                .ignoringFields("job.cluster.added", "placer")
                .isEqualTo(CommandLine.parse(
                        typed,
                        new Context(
                                environment,
                                "here",
                                (path, limit) -> file,
                                Runtime.getRuntime().availableProcessors(),
                                Topology.ofThisMachine(List.of(0)))));
    }

    @Test
    void optionsBesideAConfigFileAreItsProgramsDefaults() throws UsageException {
        file = "-genv A 1\none\n-wdir own two";

        assertThat(job("-configfile f -wdir shared").launch().programs())
                .extracting(program -> program.directory() + program.assigned())
                .containsExactly("shared{A=1}", "own{A=1}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            p~~-n x q          | f:3: -n needs a whole number
            p~echo don't       | f:2: a ' quote is not closed
            -configfile f      | f:1: -configfile cannot stand in a config file
            -n 2~p             | f:1: no program given
            p^ ^q^             | 'f' holds NUL bytes
            """)
    void aMistakeInAConfigFileNamesItsLine(String content, String message) {
        file = content.replace('~', '\n').replace('^', '\0');
        assertThatThrownBy(() -> parse("-configfile f")).hasMessageStartingWith(message);
    }

    @Test
    void aPatternExpandsPerRank() throws UsageException {
        FilePattern pattern = job("-outfile-pattern %h/%r.%g%p.%t.100%% p")
                .streams()
                .stdoutFiles()
                .orElseThrow();
        assertThat(pattern.expand(0, 12, "alpha", 3, 99)).isEqualTo("alpha/12.03.99.100%");
    }

    @ParameterizedTest
    @ValueSource(strings = {"status", "stacks", "kill", "nameserver", "daemon", "doctor", "pool", "pool stop"})
    void everyCommandHasHelp(String command) throws UsageException {
        assertThat(((Command.Print) parseWhole(command + " --help")).text())
                .startsWith("Usage: wireup " + command)
                .doesNotContain("wireup run");
    }

    @Test
    void theCommandsThatAskAJobSpellTheirOptionsAsMpiexecDoes() throws UsageException {
        assertThat(parseWhole("status -json")).isEqualTo(new Command.Inspect("json", Optional.empty()));
        assertThat(parseWhole("stacks --FULL 7 -all"))
                .isEqualTo(new Command.Inspect("all full stacks", Optional.of("7")));
        assertThatThrownBy(() -> parseWhole("kill -9 7")).hasMessage("wireup kill does not take '-9'");
        assertThatThrownBy(() -> parseWhole("why --json=no 7")).hasMessage("--json takes no value");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-n 4", "-ppn 1", "-pernode", "-configfile f"})
    void theDoctorTakesNoCountOfRanks(String option) {
        assertThatThrownBy(() -> parseWhole("doctor " + option))
                .hasMessageStartingWith("wireup doctor runs two ranks on each host");
    }
}
