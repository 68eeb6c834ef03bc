package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
    }

    @Test
    void underALimitOnAddressSpaceAGreedyRankStillMeetsANamedLimit() throws Exception {
        write("greedy", """
                init; value=$(printf %16000s); cat <&$PMI_FD >/dev/null &
                for key in {1..9000}; do echo "cmd=put kvsname=$PMI_JOBID key=$key value=$value"; done >&$PMI_FD; wait
                """);

        run("ulimit -v 600000; mpiexec bash greedy").failed(1, "rank 0 on HOST exceeded the limit of ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            true                                    ; -f /dev/zero true ; is larger than the limit of
            yes a | head -c 16777217                ; -f file true      ; is larger than the limit of
            seq -f n%g 200000                       ; -f file true      ; more hosts than the limit of
            yes a | head -n 1000000                 ; -f file true      ; more entries than the limit of
            yes a, | tr -dc a, | head -c 1000000    ; -f file true      ; the line is longer than the limit of
            yes true | head -c 4194304              ; -configfile file  ; is larger than the limit of
            yes -- '-H n[1-9000] a' | head -n 40    ; -configfile file  ; lists have more hosts than the limit of
            yes a | head -c 2000000                 ; -configfile file  ; more programs than the limit of
            yes a | tr -c a ' ' | head -c 2000000   ; -configfile file  ; more words than the limit of
            """)
    void underALimitOnAddressSpaceALargeFileStillMeetsANamedLimit(String make, String options, String limit)
            throws Exception {
        assertThat(run(make + " >file; ulimit -v 400000; mpiexec " + options)
                        .failed(2, "")
                        .stderr())
                .contains(limit, "ulimit -v");
    }

    @Test
    void underThatLimitALongHostfileOfFewHostsWorks() throws Exception {
        run("yes localhost | head -n 200000 >file; ulimit -v 400000; mpiexec -f file -n 2 printenv PMI_RANK")
                .printed("0", "1");
    }

    @ParameterizedTest
    @CsvSource({"2, 300", "2, 170", "8, 170"})
    void underThatLimitALargeFenceMeetsANamedLimit(int nodes, int keys) throws Exception {
        write("greedy", """
            init; value=$(printf %16000s | tr ' ' x)
            for key in $(seq $1); do pmi put kvsname=$PMI_JOBID key=$PMI_RANK-$key value=$value; done
            pmi barrier_in; pmi finalize
            """);

        Result result = run(
                "ulimit -v 400000; mpiexec --pmi pmi -launcher fork -hosts 'n[1-" + nodes + "]' bash greedy " + keys);

        assertThat(result.failed(1, "").stderr()).contains("the limit of ").doesNotContain("OutOfMemory");
    }

    @Test
    void aFullTemporaryFolderIsNamed() throws Exception {
        Needs.root();

        run("unshare --mount sh -c 'mount -t tmpfs -o nr_inodes=2 full tmp; mpiexec true'")
                .failed(1, "cannot make a socket in " + folder + "/tmp/wireup-");
    }

    @ParameterizedTest
    @CsvSource({"mpiexec -launcher fork -hosts a true, 1", "mpiexec --report report true, 2", "wireup doctor, 1"})
    void aDeletedWorkingDirectoryIsNamedWhereItIsNeeded(String command, int status) throws Exception {
        assertThat(run("mkdir gone; cd gone; rmdir ../gone; " + command)
                        .failed(status, "")
                        .stderr())
                .contains("the working directory has been deleted");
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
            run("WIREUP_JAVA=" + home + "/bin/java mpiexec" + JOB.replace("init;", "sleep 60 & init;"))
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
