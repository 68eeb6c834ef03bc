package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank that is missing from any of PMIx's collectives is named, whatever step it is of. */
class PmixCollectivesIT extends MpiFixture {
    private static final String FAKED = "mpiexec -launcher fork -hosts a:2,b:2 ";

    private String parentWaitsForChild(Mpi mpi, String options) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags()).ok();
        return "exec env " + mpi.settings() + " " + FAKED + options + " -n 1 ./app stay";
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void theFenceTimeoutNamesAChildThatNeverDisconnects(Mpi mpi) throws Exception {
        assertThat(run(parentWaitsForChild(mpi, "--fence-timeout 4"))
                        .failed(124, "in step 1 ")
                        .stderr())
                .contains("timed out after 4 s in a fence, waiting for rank 0 of step 1 on b");
    }

    @Test
    void soDoTheWarningAndTheStatus() throws Exception {
        Running job = start(parentWaitsForChild(Mpi.OPEN_MPI_4, "--fence-warning 2"));
        String waiting = "step 1: waiting in a fence for rank 0 on b";

        await().until(() -> job.stderr().contains(waiting));

        assertThat(run("wireup status " + job.process().pid()).ok().stdout()).contains(waiting);
        job.signal("TERM").finish();
    }

    @ParameterizedTest
    @ValueSource(strings = {"fence", "connect", "disconnect"})
    void aRankThatEndsWithoutEnteringIsBlamed(String collective) throws Exception {
        run(CC + SOURCES + "/pmix-client.c -o client -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include -lpmix && "
                        + FAKED + "./client deserted-" + collective)
                .failed(1, "rank 2 on b exited while other ranks were waiting for it in a " + collective);
    }
}
