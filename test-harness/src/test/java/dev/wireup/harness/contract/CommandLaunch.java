package dev.wireup.harness.contract;

import dev.wireup.harness.product.Result;
import dev.wireup.harness.product.Running;
import java.io.IOException;

/** A job whose launcher is a command: mpiexec or srun. */
class CommandLaunch implements Launch {
    private final Running launcher;

    CommandLaunch(Running launcher) {
        this.launcher = launcher;
    }

    @Override
    public long id() {
        return launcher.process().pid();
    }

    @Override
    public String log() throws IOException {
        return launcher.stderr();
    }

    @Override
    public Result finish() throws Exception {
        return launcher.finish();
    }
}
