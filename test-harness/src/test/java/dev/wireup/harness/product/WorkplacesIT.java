package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** It works where people work. */
class WorkplacesIT extends ProductFixture {
    private static final String JOB = " -n 2 bash -c 'init; pmi barrier_in; pmi finalize; echo $REPLY'";
    private static final String[] DONE = {"cmd=finalize_ack rc=0", "cmd=finalize_ack rc=0"};
    private static final String AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups ";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ulimit -v 524288; ulimit -n 48;",
                "ulimit -Sv 60000; ulimit -Sn 12; ulimit -s unlimited;",
                "TMPDIR=/nonexistent",
                "mkdir gone; cd gone; rmdir ../gone; exec 2>/dev/null;",
                "long=$PWD/$(printf 'd%.0s' {1..250})/$'\\xff'; mkdir -p $long; trap 'rmdir $long' EXIT; TMPDIR=$long"
            })
    void aJobRunsAfter(String setUp) throws Exception {
        run(setUp + " mpiexec" + JOB).printed(DONE);
    }

    @Test
    void limitsThatAreTooTightAreNamed() throws Exception {
        Result descriptors = run("ulimit -n 64; mpiexec -n 100 true").failed(1, "100 ranks need ");
        assertThat(descriptors.stderr()).contains("the hard limit is 64 (ulimit -Hn)");
        assertThat(run("ulimit -v 150000; mpiexec true")
                        .failed(1, "the launcher's JVM")
                        .stderr())
                .contains("ulimit -v");
        run("PATH=/nonexistent JAVA_HOME= " + PRODUCT + "/compat/mpiexec true").failed(1, "cannot run java");
    }

    @Test
    void underALimitOnAddressSpaceAGreedyRankStillMeetsANamedLimit() throws Exception {
        write("greedy", """
                init; value=$(printf %16000s); cat <&$PMI_FD >/dev/null &
                for key in {1..9000}; do echo "cmd=put kvsname=$PMI_JOBID key=$key value=$value"; done >&$PMI_FD; wait
                """);

        run("ulimit -v 600000; mpiexec bash greedy").failed(1, "rank 0 on HOST exceeded the limit of ");
    }

    @Test
    void closedStandardStreamsActAsDevNull() throws Exception {
        run("mpiexec -n 2 sh -c 'cat && echo out && echo err >&2 && echo ran >>log' <&- >&- 2>&- && cat log")
                .printed("ran", "ran");
    }

    @Test
    void severalJobsRunAtOnceUnderNamesOfTheirOwn() throws Exception {
        Result result = run("for job in 1 2 3 4; do mpiexec -n 2 bash -c 'init; pmi barrier_in; pmi finalize;"
                + " echo $PMI_JOBID' & done; wait");

        assertThat(result.ok().lines()).hasSize(8);
        assertThat(new HashSet<>(result.lines())).hasSize(4);
    }

    @Test
    void theFolderCanBeMovedAndLinkedTo() throws Exception {
        run("cp -r " + PRODUCT + " 'a b:\u00e9'; ln -s 'a b:\u00e9/compat/mpirun' link; ./link" + JOB)
                .printed(DONE);
    }

    @Test
    void everyInstalledJdkRunsItSilently() throws Exception {
        List<String> homes = run("for home in /usr/lib/jvm/*/; do grep -qsE '^JAVA_VERSION=\"(1[7-9]|[2-9][0-9])'"
                        + " $home/release && realpath $home; done | sort -u")
                .lines();
        for (String home : Stream.concat(homes.stream(), Stream.of(System.getProperty("java.home")))
                .toList()) {
            run("JAVA_HOME=" + home + " mpiexec" + JOB.replace("init;", "sleep 60 & init;"))
                    .printed(DONE);
        }
    }

    @Test
    void aUserWithNoHomeRunsAJobOnAHostWhoseNameDoesNotResolve() throws Exception {
        Needs.root();
        run("chmod 755 .; cp -a " + PRODUCT + " product; mkdir -m 700 closed; cd closed; unshare -u bash -c"
                        + " 'hostname nowhere.invalid; exec \"$@\"' - " + AS_NOBODY
                        + "$HOME/product/compat/mpiexec -pmi-port"
                        + " sh -c 'exit 3'")
                .failed(3, "rank 0 on nowhere.invalid exited with status 3");
    }

    @Test
    void anotherUserCannotClaimARankEvenWithItsId() throws Exception {
        Needs.root();
        write("claim", """
                exec 3<>"/dev/tcp/${PMI_PORT/://}"
                { echo "cmd=initack pmiid=$PMI_ID" >&3; read -r -u 3; } 2>/dev/null
                echo "$(id -u): $REPLY"
                """);

        run("chmod 755 .; mpiexec -pmi-port sh -c '" + AS_NOBODY + "bash claim; bash claim'")
                .printed("65534: ", "0: cmd=initack rc=0");
    }
}
