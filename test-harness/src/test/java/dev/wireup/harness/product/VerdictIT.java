package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.link.Entropy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The rank that died is named, and not one that aborted because of it. */
class VerdictIT extends MpiFixture {
    private static final String FAKED = "mpiexec --report report -launcher fork -hosts a:2,b:2 ";

    /** Rank 3 aborts once rank 1's MPI program has gone. A wrapper holds that one's status back until {@code then}. */
    private Result abortAfterADeath(String then) throws Exception {
        write("program", """
                init; pmi barrier_in; echo $$ >pid$PMI_RANK; pmi barrier_in
                [ $PMI_RANK != 1 ] || kill -KILL $$
                [ $PMI_RANK = 3 ] || exec sleep 100
                while [ -e /proc/$(cat pid1) ]; do sleep 0.01; done
                echo cmd=abort exitcode=14 >&$PMI_FD; touch aborted; exec sleep 100
                """);
        write("wrapper", "LD_PRELOAD=libmpich.so.12 bash program; status=$?; " + then + "; exit $status\n");
        return run(FAKED + "bash wrapper");
    }

    @Test
    void aDeathWhoseStatusComesAfterThePeersAbortIsTheCause() throws Exception {
        abortAfterADeath("until [ -e aborted ]; do sleep 0.2; done").failed(137, "rank 1 on a exited with status 137");
    }

    @Test
    void soIsOneWhoseStatusNeverComes() throws Exception {
        abortAfterADeath("sleep 100").failed(1, "rank 1 on a lost its MPI program");
    }

    @ParameterizedTest
    @CsvSource({"OPEN_MPI_5, KILL, 137", "OPEN_MPI_5, SEGV, 139", "OPEN_MPI_4, KILL, 137", "MPICH_5, KILL, 137"})
    @Tag("slow")
    void aRankThatIsKilledInAnAlltoallIsNamed(Mpi mpi, String signal, int status) throws Exception {
        for (int attempt = 0; attempt < 3; attempt++) {
            Running job = start(build(mpi) + FAKED + "./app alltoall");

            job.signal(signal, Long.parseLong(job.readUntil(" ").strip()));

            job.finish().failed(status, "rank 1 on a was killed by signal " + (status - 128));
            assertThat(folder.resolve("report")).content().contains("\"rank\":1,\"host\":\"a\",\"outcome\":\"failed\"");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void soIsASpawnedChild(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags()).ok();
        Running job = start(mpi.settings() + " mpiexec -launcher fork -hosts a,b -n 1 ./app exchange");

        job.signal("KILL", Long.parseLong(job.readUntil(" ").strip()));

        job.finish().failed(137, "in step 1 (" + folder + "/app), rank 0 on b was killed by signal 9");
    }

    @Test
    void aRankThatCrashesWhileTheJobEndsWasNotKilledByUs() throws Exception {
        write("rank", "trap 'kill -SEGV $$' TERM; touch up; sleep 100 & wait\n");

        run("mpiexec --report report sh -c 'until [ -e up ]; do sleep 0.1; done; exit 3' : sh rank")
                .failed(3, "rank 0 ");

        assertThat(folder.resolve("report"))
                .content()
                .containsPattern("\"rank\":1,\"host\":\"[^\"]*\",\"outcome\":\"failed\"");
    }

    @Test
    void sharedMemoryThatAKilledRankNeverAnnouncedIsRemovedAndOthersIsNot() throws Exception {
        String name = "/dev/shm/ucx_shm_posix_" + Entropy.hex(4);
        Running holder = start(
                        "touch -d yesterday " + name + "a; exec 3>" + name + "b; echo ready; read; rm " + name + "?")
                .awaitReady(1);

        Result result = run("mpiexec bash -c 'init; touch " + name
                + "{b,c} $(mktemp /dev/shm/mpich_shar_tmpXXXXXX); kill -KILL $$'; ls " + name + "?");

        holder.finish();
        assertThat(result.lines()).containsExactly(name + "a", name + "b");
    }
}
