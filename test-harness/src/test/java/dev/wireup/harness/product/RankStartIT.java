package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A rank starts as if the user's shell had started it. */
class RankStartIT extends ProductFixture {
    @Test
    @Tag("native")
    void argumentsVariablesAndDirectoryArriveByteForByte() throws Exception {
        Result result = run("""
                odd=$'\\xff\\xfe gr\\xc3\\xbcn\\n'; mkdir "$odd"; cd "$odd"
                export LC_ALL=C V=$odd
                mpiexec -genv G "$odd" sh -c 'printf "[%s]" "$V" "$G" "${PWD##*/}" "$@"' - "$odd" '' '*' -n
                """);

        assertThat(result.ok().stdout()).isEqualTo("[\u00ff\u00fe gr\u00c3\u00bcn\n]".repeat(4) + "[][*][-n]");
    }

    /** Not "native", since ASan's realloc copies the list for each argument. */
    @Test
    void aMegabyteOfArgumentsArrives() throws Exception {
        run("mpiexec -n 2 sh -c 'echo $#' - $(seq 100000 180000)").printed("80001", "80001");
    }

    @Test
    @Tag("native")
    void theEnvironmentGainsPmisAndOpenMpisVariablesAndNothingElse() throws Exception {
        run("""
                export JAVA_TOOL_OPTIONS=-Xbad _JAVA_OPTIONS=-Xbad JDK_JAVA_OPTIONS=-Xbad JAVA_HOME=/none PMIX_RANK=5
                env >direct; mpiexec printenv | grep -v ^OMPI_ >launched
                diff direct launched | grep '^[<>] [^_]\\|^. _J' | cut -d= -f1
                """)
                .printed(
                        "< PMIX_RANK",
                        "> PMI_RANK",
                        "> PMI_SIZE",
                        "> PMI_JOBID",
                        "> MPI_LOCALRANKID",
                        "> MPI_LOCALNRANKS",
                        "> I_MPI_HYDRA_UUID",
                        "> PMI_HOSTNAME",
                        "> GFORTRAN_UNBUFFERED_PRECONNECTED",
                        "> PMI_FD");
    }

    @Test
    void optionsChooseTheVariables() throws Exception {
        String show = " sh -c 'echo $MPI_LOCALRANKID/$MPI_LOCALNRANKS $A.$B.$C'";
        run("A=1 B=2 mpiexec -genvnone -env C 3" + show + " : -x B" + show).printed("0/2 .2.3", "1/2 .2.");
        run("PM_A=1 PMIX_RANK=2 mpiexec -genvnone -x 'PM*' printenv | grep -E 'PM_|PMIX'")
                .printed("PM_A=1");
        run("A=1 B=2 mpiexec -genvlist A,Z" + show).printed("0/1 1..");
    }

    @Test
    @Tag("native")
    void limitsUmaskAndSignalsAreTheShellsAndNoDescriptorStrays() throws Exception {
        run("""
                ulimit -Sn 100; ulimit -Ss 4096; ulimit -St 1000
                umask 027; exec 7</dev/null 8</dev/null
                show() { "$@" grep -hE '^(Max|Umask)' /proc/self/limits /proc/self/status; }
                diff <(show) <(show mpiexec)
                (trap '' PIPE QUIT; mpiexec grep -cE '^Sig(Blk|Ign):.0+$' /proc/self/status)
                mpiexec -n 2 sh -c 'find /proc/$$/fd -mindepth 1 ! -name $PMI_FD -printf "%f\\n"; true'
                """).printed("2", "0", "1", "2", "0", "1", "2");
    }

    /** Not "native", since ASan cannot start under this limit. */
    @Test
    void soIsTheLimitOnAddressSpaceThatTheJvmIsSpared() throws Exception {
        run("ulimit -Sv 900000; mpiexec bash -c 'ulimit -Sv'").printed("900000");
    }

    @Test
    @Tag("native")
    void aDescriptorThatAnArgumentNamesIsPassedOn() throws Exception {
        run("mpiexec cat <(echo substituted)").printed("substituted");
        run("mpiexec bash -c 'init; cat $0; pmi finalize' /dev/fd/8 8<<<eight").printed("eight");
    }

    @Test
    @Tag("native")
    void aProgramIsFoundOnThePathThenInItsWorkingDirectory() throws Exception {
        run("""
                mkdir sub bin; echo 'echo "$0 in ${PWD##*/}"' | tee sub/mine sub/both >bin/both; chmod +x sub/* bin/*
                PATH=$PATH:../bin mpiexec -wdir sub mine : -wdir sub both : -wdir sub printenv PWD | sed "s#$PWD##"
                """).printed("./mine in sub", "../bin/both in sub", "/sub");
    }

    @Test
    @Tag("native")
    void aConfigFileMayBeAFileOrStdin() throws Exception {
        write("job", "# two programs\r\n-n 2 echo 'a  b'\r\n\r\necho c\r\n");

        run("mpiexec -l -configfile job").printed("[0] a  b", "[1] a  b", "[2] c");
        run("cat job | mpiexec -configfile /dev/stdin").printed("a  b", "a  b", "c");
        run("mpiexec -configfile /dev/zero").failed(2, "'/dev/zero' is larger than the limit of 4 MiB");
        run("mpiexec -configfile absent").failed(2, "cannot read 'absent': No such file or directory");
    }

    @Test
    @Tag("native")
    void bindingStaysInsideTheCallersCpuSet() throws Exception {
        String show = " sed -n 's/^Cpus_allowed_list:\\t//p' /proc/self/status";
        String allowed = run(show).stdout().strip();
        String last = allowed.replaceAll(".*\\D", "");

        run("mpiexec -n 2" + show).printed(allowed, allowed);
        run("taskset -c " + last + " mpiexec -bind-to core -n 2" + show).printed(last, last);
        long cores = run("lscpu -p=CPU,CORE | grep -v '#'").lines().stream()
                .map(line -> line.split(",")[1])
                .distinct()
                .limit(2)
                .count();
        assertThat(new HashSet<>(run("mpiexec -bind-to core -n 2" + show).ok().lines()))
                .hasSize((int) cores);
    }

    @Test
    @Tag("native")
    void helpAndVersionGoToStdoutAndAMistakeToStderr() throws Exception {
        assertThat(run("mpiexec --help").ok().stdout())
                .startsWith("Usage: wireup run")
                .contains("-configfile");
        assertThat(run("wireup --version").ok().stdout()).matches("Wireup \\d+\\.\\d+\\.\\d+\n");
        run("mpiexec --timout 3 true").failed(2, "unknown option --timout; did you mean --timeout?");
        run("wireup walk").failed(2, "unknown command 'walk'");
    }
}
