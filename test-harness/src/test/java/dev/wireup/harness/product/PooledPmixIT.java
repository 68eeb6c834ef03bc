package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that are offered PMIx, in a pool. */
class PooledPmixIT extends PoolFixture {
    /** The address holds the server's pid. */
    private static final String SERVER = "uri=${PMIX_SERVER_URI41#*.}; echo ${uri%%;*}";

    private long serverOfAJob(String andThen) throws Exception {
        return Long.parseLong(run(pooled + "mpiexec -n 1 sh -c '" + SERVER + "; " + andThen + "'")
                .lines()
                .get(0));
    }

    @ParameterizedTest
    @CsvSource({"OPEN_MPI_4, ''", "OPEN_MPI_5, '" + TWO_NODES + "'"})
    void openMpiAndPythonRunThereAgainAndAgain(Mpi mpi, String hosts) throws Exception {
        startPool(hosts);
        String job = pooled + build(mpi) + "mpiexec -n 4 ";
        String[] world = hosts.isEmpty() ? worldOf(4) : worldOf(2, 2);

        run(job + "./app world").printed(world);
        run(job + "./app world").printed(world);
        run(job + "./app abort 7").failed(7, "rank 1 on ");
        run(job + mpi.python() + " -c 'from mpi4py import MPI; print(MPI.COMM_WORLD.size)'")
                .printed("4", "4", "4", "4");

        assertThat(listed()).contains("4 done, 0 started cold");
    }

    @Test
    void aServerIsKeptAfterAGoodJobAndNotAfterAFailedOneOrItsOwnEnd() throws Exception {
        startPool("");
        long first = serverOfAJob("true");

        assertThat(serverOfAJob("exit 3")).isEqualTo(first);
        long second = serverOfAJob("true");
        assertThat(ProcessHandle.of(first)).isEmpty();
        ProcessHandle killed = ProcessHandle.of(second).orElseThrow();
        killed.destroyForcibly();
        await().until(() -> !killed.isAlive());
        assertThat(serverOfAJob("true")).isNotIn(first, second);
        assertThat(run("ls -d tmp/*/pmix-*").ok().lines()).hasSize(1);
    }

    @Test
    void aJobMeetsNoEventOrGroupOfTheOneBefore() throws Exception {
        startPool("");
        run(CC + SOURCES + "/pmix-leftovers.c -o app -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include -lpmix")
                .ok();
        String job = pooled + "mpiexec -n 1 ./app ";

        run(job + "1001").printed("1001");
        run(job + "1002").printed("1002");
        run(job + "group").printed("SUCCESS");
        run(job + "group").printed("SUCCESS");
    }

    @Test
    void aServerThatHangsOrCrashesCostsOnlyItsOwnJob() throws Exception {
        startPool("");
        String app = pooled + build(Mpi.OPEN_MPI_4) + "mpiexec -n 2 ./app world";
        Running waiting = start(pooled + "mpiexec -n 1 sh -c 'echo ready; read line; exec ./app world'")
                .awaitReady(1);
        Running hung = start(pooled + "exec mpiexec -n 1 sh -c 'uri=${PMIX_SERVER_URI41#*.}; kill -STOP ${uri%%;*};"
                        + " echo ready; exec ./app world'")
                .awaitReady(1);

        long stopped = serverOfAJob("kill -STOP ${uri%%;*}");
        run(app).printed(worldOf(2));
        run(pooled + "mpiexec -n 1 sh -c '" + SERVER + "; kill -KILL ${uri%%;*}; sleep 100'")
                .failed(1, "the PMIx server on ");
        run(app).printed(worldOf(2));

        assertThat(ProcessHandle.of(stopped)).isEmpty();
        assertThat(waiting.type("go\n").finish().ok().lines()).containsExactly(worldOf(1));
        assertThat(hung.signal("TERM").finish().status()).isEqualTo(143);
    }

    @Test
    void ctestWithOpenMpiAndPytestWithMpi4pyNeedNoSetting() throws Exception {
        startPool("");
        build(Mpi.OPEN_MPI_4);
        write("CTestTestfile.cmake", """
                foreach(ranks 1 2 3)
                  add_test(hello${ranks} %s/compat/mpiexec -n ${ranks} ./app world)
                endforeach()
                """.formatted(PRODUCT));
        write("test_world.py", """
                from mpi4py.MPI import COMM_WORLD as world

                def test_sum():
                    assert world.allreduce(1) == 2
                """);

        Result ctest = run(pooled + "ctest -j 2");
        Result pytest = run(pooled + "mpiexec -n 2 /usr/bin/python3 -m pytest -q -p no:cacheprovider");

        assertThat(ctest.ok().stdout()).contains("0 tests failed out of 3");
        assertThat(pytest.ok().lines())
                .filteredOn(line -> line.contains("1 passed"))
                .hasSize(2);
        assertThat(listed()).contains("4 done, 0 started cold");
    }
}
