package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What MPI Sessions need: groups across two nodes and connections in a row, with each version of libpmix. */
class PmixGroupsIT extends MpiFixture {
    private static final String JOB = "mpiexec -launcher fork -hosts a:2,b:1 ";

    private static String folderOf(int version) {
        return version == 4 ? "/usr/lib/$(cc -dumpmachine)" : Needs.conda(version == 5 ? "ompi5" : "pmix6") + "/lib";
    }

    private void buildWith(int version) throws Exception {
        buildWith(version, "pmix-groups.c");
    }

    private void buildWith(int version, String source) throws Exception {
        run(CC + SOURCES + "/" + source + " -o app -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include "
                        + folderOf(version) + "/libpmix.so.2 -Wl,--allow-shlib-undefined,-rpath," + folderOf(version))
                .ok();
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5, 6})
    void eachGroupHasOneContextIdOfItsOwn(int version) throws Exception {
        buildWith(version);

        List<String> lines = run(JOB + "./app").ok().lines();

        assertThat(lines).hasSize(6);
        assertThat(lines.stream().distinct().map(line -> line.split(" ", -1)[1]))
                .hasSize(2)
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 6})
    void aFenceAfterANewConnectionWaitsForAClientThatWasSlowToDisconnect(int version) throws Exception {
        buildWith(version, "pmix-again.c");

        assertThat(run("mpiexec -n 2 ./app").ok().lines()).hasSize(6).containsOnly("PMIX_SUCCESS");
    }

    @Test
    void aServerOfALaterVersionIsRefusedToo() throws Exception {
        buildWith(5);

        Result result = run("WIREUP_PMIX_LIBRARY=" + folderOf(6) + "/libpmix.so.2 mpiexec -n 3 ./app");

        assertThat(result.failed(1, "the PMIx server on HOST is of libpmix 6").stderr())
                .contains("install libpmix 5, or set WIREUP_PMIX_LIBRARY=" + folderOf(5));
    }

    @Test
    void aMemberThatHasEndedIsBlamed() throws Exception {
        buildWith(5);

        run(JOB + "./app absent")
                .failed(1, "rank 2 on b exited while other ranks were waiting for it in a group operation");
    }

    @Test
    void oneThatIsLateIsNamedByTheWarningTheStatusAndTheTimeout() throws Exception {
        buildWith(5);
        Running job = start("exec " + JOB + "--fence-warning 1 ./app late");
        String waiting = "waiting in a group operation for rank 2 on b";

        await().until(() -> job.stderr().contains(waiting));

        assertThat(run("wireup status " + job.process().pid()).ok().stdout()).contains(waiting);
        job.signal("TERM").finish();
        run(JOB + "--fence-timeout 1 ./app late")
                .failed(124, "timed out after 1 s in a group operation, waiting for rank 2 on b");
    }
}
