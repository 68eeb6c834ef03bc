package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Spawns that add hosts to a running job. */
class GrowthIT extends MpiFixture {
    private String with(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags()).ok();
        return mpi.settings() + " ";
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_5"})
    void aJobOfOneMachineGrows(Mpi mpi) throws Exception {
        write("child", "echo on $MPI_LOCALNRANKS$OMPI_COMM_WORLD_LOCAL_SIZE | cut -c-4; exec ./app quiet");
        String key = mpi == Mpi.OPEN_MPI_5 ? "PMIX_ADD_HOST" : "add-host";
        run(with(mpi) + "mpiexec -launcher fork ./app spawn 3 " + key + "=x:2,y -- sh child")
                .printed("children 6", "on 2", "on 2", "on 1");
    }

    @Test
    void anAddedHostIsNamedInAFailureAndOneOutOfReachFailsOnlyTheSpawn() throws Exception {
        String start = with(Mpi.MPICH_5);
        write("more", "z slots=2\r\n");
        write("ssh", "#!/bin/sh\necho no route >&2; exit 255");
        run(start + "mpiexec -launcher fork -hosts a ./app spawn 1 add-hostfile=more host=z -- self fail")
                .failed(3, "in step 1 (" + folder + "/app), rank 0 on z exited with status 3");

        Result result = run("chmod +x ssh; " + start
                + "mpiexec -iface lo -launcher-exec ./ssh ./app spawn 1 add-host=z -- self child");
        assertThat(result.stderr()).contains("cannot start the daemon on z: no route");
        assertThat(result.lines()).containsExactly("refused");
        assertThat(result.status()).isZero();
    }
}
