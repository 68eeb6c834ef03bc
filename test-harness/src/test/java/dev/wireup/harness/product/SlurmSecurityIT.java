package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The plugin's links, and what its helpers say to each other while a step stands by. */
@Tag("slow")
class SlurmSecurityIT extends PluginFixture {
    @Test
    void aSiteThatAlwaysEncryptsRefusesNever() throws Exception {
        String fence = SRUN + "-N 2 bash -c 'init; pmi barrier_in; echo ${REPLY%% *}; pmi finalize'";
        slurm.loadPlugin("encrypt=always");

        run(fence).printed("cmd=barrier_out", "cmd=barrier_out");
        Result refused = run("WIREUP_ENCRYPT=never " + fence);
        assertThat(refused.stderr()).contains("plugstack.conf gives the plugin encrypt=always");
        assertThat(refused.stdout()).isEmpty();
        assertThat(refused.status()).isNotZero();
    }

    @Test
    @Tag("native")
    void lastWordsThatAreNotSealedOnlyWakeTheStep() throws Exception {
        slurm.configure("MpiDefault=wireup");
        write("task", """
                field() { tr '\\0' '\\n' </proc/$(pgrep -P $PPID wireup-slurm)/fd/3 | sed -n "s/^$1//p"; }
                if [ $PMI_RANK = 0 ]; then
                    exec 9<>/dev/tcp/127.0.0.1/$(field P)
                    printf '%s\\n%s\\n' $(field k) "$LINE" >&9
                    read -r -n 1 -u 9 answer; echo $answer; touch $SLURM_JOB_ID
                fi
                until [ -e $SLURM_JOB_ID ]; do sleep 0.05; done
                init; pmi barrier_in; pmi finalize
                """);

        run("LINE='gone n2 0 2 1:768' srun -Q -N 2 bash task").printed("w");
        run("LINE=$(printf %090d 0) srun -Q -N 2 bash task").printed("w");
    }

    @Test
    @Tag("native")
    void aStepThatStandsByRelaysNoOtherUsersPmixClient() throws Exception {
        slurm.configure("MpiDefault=wireup");
        write("client.c", PmixUserIT.CLIENT);
        write("task", PmixUserIT.STRANGER_AND_THEN_RANK);

        Result result = run(PmixUserIT.BUILD_CLIENT + "srun -Q sh task");

        assertThat(result.lines()).as(result.stderr()).containsExactly("kept out", "let in");
    }
}
