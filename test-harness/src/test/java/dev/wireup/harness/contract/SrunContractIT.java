package dev.wireup.harness.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.harness.product.Slurm;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("slurm")
class SrunContractIT extends Contract {
    @AutoClose("stop")
    private static Slurm slurm;

    @BeforeAll
    static void startSlurm() throws Exception {
        slurm = new Slurm(2);
        slurm.loadPlugin("");
    }

    @Override
    Way way() {
        return Way.SRUN;
    }

    @Override
    String hostOf(int rank) {
        return rank < 2 ? "n1" : "n2";
    }

    @Override
    Launch launch(String settings, String command) throws IOException {
        return new CommandLaunch(start(settings + " SLURM_CONF=" + slurm.configuration()
                + " exec srun -Q --mpi=wireup -N 2 --ntasks-per-node 2 " + command));
    }

    @Override
    void assertNothingElseIsLeft() throws Exception {
        assertThat(slurm.jvms()).isEmpty();
        run("SLURM_CONF=" + slurm.configuration() + " sinfo -h -o '%T %D'").printed("idle 2");
    }
}
