package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The variables of one step's ranks on this machine, {@code PMI_FD} aside. */
final class RankEnvironment {
    private static final String UNBUFFERING_LIBRARY = "libwireup-unbuffered.so";

    private final JoinedStep share;
    private final LaunchSpec launch;
    private final String preloadFolder;

    RankEnvironment(JoinedStep share, Caller caller) {
        this.share = share;
        launch = share.launch();
        preloadFolder = caller.product() + "/lib/preload";
    }

    /** {@code onTerminal} is whether the rank's stdout is one. */
    Map<String, String> of(int local, int numberOnMachine, LaunchSpec.Program program, boolean onTerminal) {
        TaskSetup task = share.node().stepdTask(local);
        Map<String, String> environment = launch.inheritedBy(program);
        var unwanted = new HashSet<>(OpenMpiVariables.LINE_BUFFERING.keySet());
        if (launch.options().buffering() == LaunchSpec.Buffering.AUTO) {
            // Only the option wins over the user's own variables.
            unwanted.removeIf(name -> !onTerminal || environment.containsKey(name));
        }
        task.applyTo(environment);
        share.extraVariables().forEach(environment::putIfAbsent);
        environment.keySet().removeAll(unwanted);
        addHydras(environment, program);
        BatchSystem.of(environment).setRankVariables(environment, task.rank(), numberOnMachine);
        environment.putAll(program.assigned());
        environment.putAll(task.variables());
        if (launch.options().buffering() == LaunchSpec.Buffering.NONE) {
            unbuffer(environment);
        }
        if (launch.options().protocol() == LaunchSpec.Protocol.PMIX) {
            Set<String> kept = launch.size() > 1 ? Set.of("PMI_PORT", "PMI_ID") : Set.of();
            environment.keySet().removeIf(name -> name.startsWith("PMI_") && !kept.contains(name));
        }
        return environment;
    }

    /** What MPICH and its kin get from their own launcher, beyond what every way to launch gives. */
    private void addHydras(Map<String, String> environment, LaunchSpec.Program program) {
        // The library prefers the network interface that has this name.
        if (!program.withheld().contains(LaunchSpec.HOST_NAME_VARIABLE)) {
            environment.put(LaunchSpec.HOST_NAME_VARIABLE, ByteStrings.ofText(share.host()));
        }
        // It then lays its collectives out along the machine. All ranks must agree, so this follows the job's rule.
        if (launch.binding().choosesCpus()) {
            environment.put("HYDRA_USER_PROVIDED_BINDING", "1");
        } else {
            environment.remove("HYDRA_USER_PROVIDED_BINDING");
        }
        if (launch.options().buffering() != LaunchSpec.Buffering.FULL
                && !share.linkages().containsValue(Linkage.OPEN_MPI)) {
            environment.putIfAbsent("GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
        }
    }

    private void unbuffer(Map<String, String> environment) {
        environment.put("PYTHONUNBUFFERED", "1");
        // The loader cuts LD_PRELOAD at spaces too.
        boolean searched = preloadFolder.contains(" ");
        if (searched) {
            append(environment, "LD_LIBRARY_PATH", preloadFolder);
        }
        append(environment, "LD_PRELOAD", (searched ? "" : preloadFolder + "/") + UNBUFFERING_LIBRARY);
    }

    private static void append(Map<String, String> environment, String name, String item) {
        String list = environment.getOrDefault(name, "");
        environment.put(name, list.isEmpty() ? item : list + ":" + item);
    }
}
