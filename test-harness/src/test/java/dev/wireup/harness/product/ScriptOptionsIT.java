package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Options that job scripts for other launchers use, about signals, variables, streams and files. */
class ScriptOptionsIT extends ProductFixture {
    private static final String TWO_HOSTS = "-launcher fork -hosts a,b";

    /** Rank 1 reads only when rank 0 has read everything, rank 2 never does, and rank 3 stops early. */
    @ParameterizedTest
    @ValueSource(strings = {"-n 5", "-launcher fork -hosts a:3,b:2"})
    void eachRankReadsAllOfStdinAtItsOwnPace(String hosts) throws Exception {
        write("rank", """
                case $PMI_RANK in
                1 | 2) until [ -e done ]; do sleep 0.05; done; [ $PMI_RANK = 2 ] || cksum ;;
                3) head -n 1 ;;
                *) cksum; touch done ;;
                esac
                """);
        String sum = run("seq 500000 | cksum").stdout().strip();
        run("seq 500000 | mpiexec -l --stdin all " + hosts + " sh rank")
                .printed("[0] " + sum, "[1] " + sum, "[3] 1", "[4] " + sum);
    }

    /** Ranks 1 and 3 read nothing. Each closes stdin once it has been named, and outlives the readers. */
    @Test
    void aRankThatHoldsUpStdinIsNamedAndMayCloseIt() throws Exception {
        write("rank", """
                case $PMI_RANK in
                1) name='rank 1 on a' ;;
                3) name='the ranks on c' ;;
                *) wc -c; exec touch done$PMI_RANK ;;
                esac
                until grep -q "stdin waits for $name" said; do sleep 0.1; done
                exec </dev/null
                until [ -e done0 ] && [ -e done2 ]; do sleep 0.1; done
                """);
        run("head -c 70000000 /dev/zero | mpiexec --stdin all -launcher fork -hosts a:2,b,c sh rank 2>said")
                .printed("70000000", "70000000");
    }

    @Test
    void copiesOfTheProgramAndFilesRunInTheChosenFolderAndGoWithIt() throws Exception {
        write("app", "#!/bin/sh\necho ${0%%-session-*} $(cksum <data/in) $(ls)\n");
        String sum = run("chmod +x app; mkdir data there; seq 200000 >data/in; : >data/empty; cksum <data/in")
                .stdout()
                .strip();
        String line = folder + "/scratch/wireup " + sum + " data empty";
        String mpiexec = "mpiexec --tmpdir scratch --preload-files data/in,$PWD/data/empty -s ";

        run(mpiexec + TWO_HOSTS + " --set-cwd-to-session-dir ./app").printed(line, line);
        run(mpiexec + "-wdir there $PWD/app").printed(line);
        assertThat(folder.resolve("there/data/in")).hasSameBinaryContentAs(folder.resolve("data/in"));
        run(mpiexec + "sh -c 'kill -KILL $PPID'").failed(137, "the launcher's JVM on HOST was killed");
        assertThat(folder.resolve("scratch")).isEmptyDirectory();
        run("touch in; mpiexec --preload-files in,$PWD/data/in true")
                .failed(1, "cannot preload " + folder + "/data/in: another file of the list goes to in too");
        run("mpiexec --preload-files absent true")
                .failed(1, "cannot preload absent: it is not a file that can be read");
    }

    @Test
    void outputTakesOpenMpisForms() throws Exception {
        String talk = " sh -c 'echo \"<$PMI_RANK\"; echo err >&2'";
        run("mpiexec -n 2 --output file=logs/run,nocopy,tag-detailed" + talk).printed();
        assertThat(folder.resolve("logs/run.1.1.out")).content().matches("\\[1,1]\\[.+]<stdout>: <1\n");
        assertThat(folder.resolve("logs/run.1.0.err")).content().endsWith("<stderr>: err\n");

        assertThat(run("mpiexec --xml" + talk).ok().lines())
                .hasSize(4)
                .startsWith("<mpirun>")
                .contains("<stdout rank=\"0\">&lt;0&#010;</stdout>", "<stderr rank=\"0\">err&#010;</stderr>")
                .endsWith("</mpirun>");
    }

    @Test
    void xmlGoesToAFileAndTheTableOfProcessesToStdout() throws Exception {
        write("rank", "echo $$; until [ -s table ]; do sleep 0.05; done");
        run("mpiexec --xml-file out.xml --output-proctable " + TWO_HOSTS + " sh rank >table")
                .ok();

        Matcher table = Pattern.compile("(?s).*\\(rank, host, exe, pid\\) = \\(1, b, sh, (\\d+)\\)\n")
                .matcher(Files.readString(folder.resolve("table")));
        assertThat(table.matches()).isTrue();
        assertThat(folder.resolve("out.xml"))
                .content()
                .startsWith("<mpirun>\n")
                .contains("<stdout rank=\"1\">" + table.group(1) + "&#010;</stdout>")
                .endsWith("</mpirun>\n");
    }

    @Test
    void theTableOfProcessesMayGoToStderr() throws Exception {
        write("rank", "until grep -q \"sh, $$\" said; do sleep 0.05; done");
        run("mpiexec --output-proctable + sh rank 2>said").printed();
    }

    @Test
    void exitCodesArePrintedLastAsHydraDoes() throws Exception {
        write("rank", "[ $PMI_RANK = 1 ] || exec sleep 100; printf last; exit 3");
        assertThat(run("mpiexec -print-all-exitcodes -launcher fork -hosts a:2 sh rank")
                        .failed(3, "rank 1 on a exited with status 3")
                        .stdout())
                .matches("last\n\\[mpiexec@.+] Exit codes: \\[a] 15,768\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-n 2", TWO_HOSTS})
    void listedSignalsReachTheRanksAndTheJobGoesOn(String hosts) throws Exception {
        write(
                "rank",
                "trap 'echo ready' XCPU; trap 'exit 0' ABRT; echo ready; while :; do read -t 0.05 -u $PMI_FD; done");
        start("exec mpiexec --forward-signals SIGXCPU " + hosts + " bash rank")
                .awaitReady(2)
                .signal("XCPU")
                .awaitReady(2)
                .signal("ABRT")
                .finish()
                .printed();
    }
}
