package dev.wireup.harness.contract;

import java.io.IOException;

class ColdContractIT extends Contract {
    @Override
    Way way() {
        return Way.COLD;
    }

    @Override
    Launch launch(String settings, String command) throws IOException {
        return new CommandLaunch(start(settings + " exec mpiexec -launcher fork -hosts a:2,b:2 " + command));
    }
}
