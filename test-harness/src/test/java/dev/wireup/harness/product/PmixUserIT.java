package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A PMIx client of another user is kept out, even if it knows the namespace and states the job's user. */
class PmixUserIT extends MpiFixture {
    /** In its own user namespace, the stranger takes itself for root. It runs first, with all that the rank has. */
    static final String STRANGER_AND_THEN_RANK = """
            setpriv --reuid nobody --regid nogroup --clear-groups unshare -Ur ./client || echo kept out
            ./client
            """;

    static final String BUILD_CLIENT =
            "chmod a+rx .; " + CC + "client.c -o client -l:libpmix.so.2; chmod a+rx client; ";
    static final String CLIENT = """
            #include <stdio.h>
            int PMIx_Init(void *, void *, size_t), PMIx_Finalize(void *, size_t);
            int main(void) {
                char self[260];
                if (PMIx_Init(self, NULL, 0)) return 1;
                puts("let in");
                return PMIx_Finalize(NULL, 0);
            }
            """;

    @ParameterizedTest
    @ValueSource(strings = {"", "ompi5", "pmix6"})
    void eachLibpmixServesOnlyTheJobsUser(String environment) throws Exception {
        Needs.root();
        String library = environment.isEmpty() ? "" : Needs.conda(environment) + "/lib/libpmix.so.2";
        write("client.c", CLIENT);
        write("task", STRANGER_AND_THEN_RANK);

        Result result = run(BUILD_CLIENT + "WIREUP_PMIX_LIBRARY=" + library + " mpiexec --pmi pmix sh task");

        assertThat(result.lines()).as(result.stderr()).containsExactly("kept out", "let in");
        assertThat(result.stderr()).doesNotContain("unshare", "setpriv");
        assertThat(result.status()).isZero();
    }

    @Test
    void aLibpmixThatCannotBeGuardedIsNotUsed() throws Exception {
        write("odd.c", """
                const char *PMIx_Get_version(void) { return "7.0.0"; }
                int PMIx_server_init(void) { return 0; }
                """);

        run(CC + "-shared -fPIC odd.c -o odd.so && WIREUP_PMIX_LIBRARY=$PWD/odd.so mpiexec --pmi pmix true")
                .failed(1, "the program needs PMIx, and on HOST other users cannot be kept from this libpmix");
    }
}
