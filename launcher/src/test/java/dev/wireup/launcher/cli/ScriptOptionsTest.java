package dev.wireup.launcher.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.OutputFolder;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Options that job scripts for other launchers use, about signals, variables, streams and files. */
class ScriptOptionsTest extends ParserFixture {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --stdin all   | 0-7
            -s all        | 0-7
            -s 1,2        | 1-2
            -s            | 0
            --stdin NONE  | ''
            --stdin 6,2-4 | 2-4,6
            """)
    void severalRanksMayReadStdin(String option, String ranks) throws UsageException {
        assertThat(job("-n 8 " + option + " app").launch().stdinRanks()).hasToString(ranks);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --set-env C=x=y app : app                          | {A=1, AB=2, C=x=y} {A=1, AB=2, C=x=y}
            --unset-env A app : --unset-env AB app             | {AB=2} {}
            --unset-env A* --append-env A[:] x app             | {A=x}
            --prepend-env A[:] x app : --append-env A[,] y app | {A=x:1, AB=2} {A=x:1,y, AB=2}
            --append-env A[:] x --append-env A[:] x app        | {A=1:x:x, AB=2}
            -genvnone -x B=b --append-env B[:] x --append-env A[:] x app | {A=x, B=b:x}
            --append-env A[:] x --app file                     | {A=1:x, AB=2} {A=1:x, AB=2}
            """)
    void variablesAreEditedInOrder(String line, String expected) throws UsageException {
        file = "one\ntwo\n";
        LaunchSpec launch = job("A=1 AB=2 " + line).launch();
        var seen = new StringJoiner(" ");
        for (LaunchSpec.Program program : launch.programs()) {
            var variables = new TreeMap<>(launch.inheritedBy(program));
            variables.putAll(program.assigned());
            seen.add(variables.toString());
        }
        assertThat(seen).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            file=a:b            | a:b.1.03.err       | true
            FILE=log,nocopy     | log.1.03.err       | false
            f=d/log:raw:NOCOPY  | d/log.1.03.err     | false
            nocopy,dir=d:nojobid | d/rank.03/stderr  | false
            """)
    void outputFilesTakeQualifiers(String list, String name, boolean copied) throws UsageException {
        OutputFolder files = job("--output " + list + " app").streams().folder().orElseThrow();
        assertThat(files.fileOf(0, 3, 10, true)).isEqualTo(name);
        assertThat(files.copied()).isEqualTo(copied);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 2 --stdin 0-2      | names rank 2, but the last rank is 1
            -n 4 --stdin 3-1      | ranks as in 2-4,6
            --set-env A           | NAME=VALUE
            --prepend-env PATH x  | as in 'PATH[:]'
            --output nocopy       | needs dir=DIR or file=NAME
            --output dir=d,file=f | but not both
            --output tag-         | it takes tag
            """)
    void mistakesAreNamed(String line, String message) {
        assertThatThrownBy(() -> job(line + " app")).hasMessageContaining(message);
    }

    @Test
    void aTagDoesNotUndoXml() throws UsageException {
        assertThat(job("--xml-file f --output tag-detailed app").streams().markup())
                .isEqualTo(JobSpec.Markup.XML);
    }

    @Test
    void signalsAreNamedAsInOpenMpi() throws UsageException {
        assertThat(job("app").requests().forwarded()).containsOnly(Signal.USR1, Signal.USR2);
        assertThat(job("--forward-signals none app").requests().forwarded()).isEmpty();
        assertThat(job("-mca ess_base_forward_signals sigurg,24,TSTP app")
                        .requests()
                        .forwarded())
                .containsOnly(Signal.USR1, Signal.USR2, Signal.ABRT, Signal.ALRM, Signal.URG, Signal.XCPU);
        assertThatThrownBy(() -> job("--forward-signals SIGTERM app")).hasMessageContaining("SIGTERM");
    }
}
