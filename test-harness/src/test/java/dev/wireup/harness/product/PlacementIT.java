package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Ranks really get their places. Of two cores, a stand-in for ssh leaves the host "small" only one. */
class PlacementIT extends PoolFixture {
    private static final String WHERE = " sh -c 'echo $(taskset -cp $$ | sed \"s/.* //\")'";
    private static final String UNEVEN = " -launcher-exec ./hop -f hosts ";

    private int first;
    private int second;
    private String both = "";
    private String confined = "";

    @BeforeEach
    void chooseTwoCores() throws Exception {
        List<String> cpus = run("mpiexec --do-not-launch --like openmpi true | grep -oP 'CPUs? \\K\\d+'")
                .ok()
                .lines();
        assumeTrue(cpus.size() > 1, "binding shows only with two cores");
        first = Integer.parseInt(cpus.get(0));
        second = Integer.parseInt(cpus.get(1));
        both = first + "," + second;
        confined = "taskset -cp " + both + " $$ >/dev/null; ";
        write("hosts", "small\nlarge\nidle\n");
        write("hop", """
                #!/bin/sh
                while [ "${1#-}" != "$1" ]; do shift; done
                [ "$1" != slow ] || { touch hopping; exec sleep 1000; }
                [ "$1" != refusing ] || { echo no entry >&2; exit 255; }
                cpus=%s
                [ "$1" != small ] || cpus=%d
                shift
                exec taskset -c $cpus sh -c "$*"
                """.formatted(both, second));
        run("chmod +x hop").ok();
    }

    @Test
    void hostsThatDifferGetARankForEachOfTheirOwnCores() throws Exception {
        String options = UNEVEN + "-iface lo -l ";
        String[] places = {"[0] " + second, "[1] " + first, "[2] " + second};
        run("mpiexec --like openmpi -n 3 --tree kary:1" + options + WHERE).printed(places);
        run("mpiexec --like openmpi -n 6" + options + "true")
                .failed(2, "small would get 2 ranks, but --like openmpi allows 1");
        run("mpiexec --cpu-set 1 --report report" + options + "true")
                .failed(1, "cannot place ranks on small: cannot bind to core 1");
        assertThat(folder.resolve("report")).content().contains("cannot place ranks on small");

        startPool("--like openmpi" + UNEVEN + "-iface lo");
        run(pooled + "mpiexec --like openmpi -n 3 -l" + WHERE).printed(places);
    }

    @Test
    void furtherHostsAreAskedOnlyIfTheFirstAreTooSmall() throws Exception {
        String job = confined + "mpiexec --map-by ppr:1:core -n 2 -l -launcher-exec ./hop -iface lo -hosts ";
        run(job + "large,slow" + WHERE).printed("[0] " + first, "[1] " + second);
        assertThat(folder.resolve("hopping")).doesNotExist();
        run(job + "small,large" + WHERE).printed("[0] " + second, "[1] " + first);
        run(job + "small,refusing" + WHERE).failed(1, "cannot start the daemon on refusing: no entry");
    }

    @Test
    void aHostThatWasAskedAndGotNoRankCanTakeASpawnedOne() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();
        run(Mpi.MPICH_5.settings() + " mpiexec --like intel -n 1 -iface lo" + UNEVEN
                        + "./app spawn 1 host=idle -- self quiet")
                .printed("children 1");
    }

    @Test
    void daemonsThatOthersStartAreAskedToo() throws Exception {
        write("secret", "correct horse battery staple\n");
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        run("""
                chmod 600 secret
                for host in small large idle; do
                    ./hop $host wireup daemon --join 127.0.0.1:%1$d --secret-file secret --name $host &
                done
                mpiexec --map-by ppr:1:core -n 3 -l -f hosts \\
                    -launcher manual --listen 127.0.0.1:%1$d --secret-file secret %2$s
                for job in $(jobs -p); do wait $job || exit; done
                """.formatted(port, WHERE)).printed("[0] " + second, "[1] " + first, "[2] " + second);
    }

    @Test
    void aJobCanBeEndedWhileItsHostsAreAsked() throws Exception {
        String job = "mpiexec --like intel -launcher-exec ./hop -iface lo -hosts small,slow ";
        run(job + "true & until [ -e hopping ]; do sleep 0.05; done; kill $!; wait $!")
                .failed(143, "the job on HOST was ended by SIGTERM");
        run(job + "--timeout 0.5 true").failed(124, "the job timed out after");
    }

    @Test
    void aProgramWhoseFileHangsDoesNotOutlastTheTimeout() throws Exception {
        run(CC + SOURCES + "/hold-lease.c -o hold; cp /bin/true slow").ok();
        Running lease = start("exec ./hold slow").awaitReady(1);
        run("mpiexec --timeout 0.1 ./slow").failed(124, "the job timed out");
        lease.process().destroy();
    }

    @Test
    void thePidIsReportedOrTheJobRunsAllTheSame() throws Exception {
        run("mpiexec --report-pid pid true & wait; echo $! | cmp - pid").printed();
        assertThat(run("mpiexec --report-pid - true").ok().stdout()).matches("\\d+\n");
        assertThat(run("mpiexec --report-pid no/where echo ran"))
                .isEqualTo(new Result(0, "ran\n", "wireup: cannot write the pid to 'no/where'\n"));
    }

    @Test
    void memoryGpusAndPinningReachTheRanks() throws Exception {
        for (String hosts : List.of("", "-launcher fork -H a:2 ")) {
            run(confined + "CUDA_VISIBLE_DEVICES=7,5 OMP_NUM_THREADS=1 mpiexec -n 2 -l -genv I_MPI_PIN_DOMAIN omp "
                            + hosts
                            + "-gpus-per-proc 1 -membind interleave:0 sh -c 'echo $CUDA_VISIBLE_DEVICES"
                            + " $(taskset -cp $$ | sed \"s/.* //\") $(head -1 /proc/$$/numa_maps | cut -d\" \" -f2)'")
                    .printed("[0] 7 " + first + " interleave:0", "[1] 5 " + second + " interleave:0");
        }
        assertThat(run("mpiexec --display allocation -launcher fork -H a:2,b -n 1 true"))
                .isEqualTo(new Result(0, "", "wireup: a has 2 slots, and rank 0\nwireup: b has 1 slot, and no rank\n"));
    }

    @ParameterizedTest
    @CsvSource({"OPEN_MPI_4, 2, true", "OPEN_MPI_5, 2, true", "INTEL, 2, false", "MPICH_5, 1, false"})
    void theProgramsLibraryChoosesTheDefaultsAndTheFiles(Mpi mpi, int ranks, boolean readsFiles) throws Exception {
        build(mpi);
        String shown = confined + "mpiexec --do-not-launch ";
        assertThat(run("export WIREUP_LIKE=auto; " + shown + "./app").ok().lines())
                .hasSize(ranks)
                .allMatch(line -> line.contains(ranks == 1 ? "not bound" : "bound to CPU "));

        run("mkdir -p .openmpi prefix/etc; echo hwloc_base_binding_policy=core >.openmpi/mca-params.conf")
                .ok();
        assertThat(run(shown + "./app").ok().stdout().contains("bound to")).isEqualTo(readsFiles);
        run("mv .openmpi/mca-params.conf prefix/etc/openmpi-mca-params.conf").ok();
        assertThat(run("export OPAL_PREFIX=$PWD/prefix; " + shown + "./app")
                        .ok()
                        .stdout()
                        .contains("bound to"))
                .isEqualTo(readsFiles);
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4", "OPEN_MPI_5"})
    void aSpawnHasPoliciesOfItsOwn(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags()).ok();
        String mpiexec =
                confined + mpi.settings() + " mpiexec --display map -launcher fork -H a:4,b:4 -n 1 ./app spawn ";
        Result result = run(mpiexec + "3 map_by=node bind_to=core -- self quiet");
        assertThat(result.lines()).containsExactly("children 6");
        assertThat(result.stderr().lines().map(line -> line.replaceFirst(".*(rank \\d+)( of step 1)?", "$1")))
                .containsExactlyInAnyOrder(
                        "rank 0 on a is not bound",
                        "rank 0 on a is bound to CPU " + first,
                        "rank 1 on b is bound to CPU " + first,
                        "rank 2 on a is bound to CPU " + second);
        assertThat(run(mpiexec + "1 map_by=moon -- self quiet").stderr())
                .contains("the info key map_by needs hwthread");
    }
}
