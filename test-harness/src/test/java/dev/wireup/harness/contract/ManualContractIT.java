package dev.wireup.harness.contract;

import static org.awaitility.Awaitility.await;

import dev.wireup.harness.product.Result;
import dev.wireup.harness.product.Running;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** However the job ends, its daemons must end in silence and with success. */
class ManualContractIT extends Contract {
    /** An address of loopback's that is this JVM's alone, so its port is free. */
    private static final String ADDRESS = addressOf(ProcessHandle.current().pid());

    private static String addressOf(long pid) {
        return "127.%d.%d.%d:7777".formatted(128 + (pid >> 16), pid >> 8 & 255, pid & 255);
    }

    @Override
    Way way() {
        return Way.MANUAL;
    }

    @Override
    Launch launch(String settings, String command) throws IOException {
        write("secret", "correct horse battery staple");
        Running mpiexec = start(settings + " exec mpiexec -launcher manual --listen " + ADDRESS
                + " --secret-file secret -hosts a:2,b:2 " + command);
        await().pollInSameThread()
                .until(() -> !mpiexec.process().isAlive()
                        || !run("ss -Hltn src " + ADDRESS).ok().stdout().isEmpty());
        var daemons = new ArrayList<Running>();
        // Daemons would look for an mpiexec that has refused its job for minutes.
        if (mpiexec.process().isAlive()) {
            for (String name : List.of("a", "b")) {
                daemons.add(start("exec wireup daemon --join " + ADDRESS + " --secret-file secret --name " + name));
            }
        }
        return new CommandLaunch(mpiexec) {
            @Override
            public Result finish() throws Exception {
                Result result = super.finish();
                for (Running daemon : daemons) {
                    daemon.finish().printed();
                }
                return result;
            }
        };
    }
}
