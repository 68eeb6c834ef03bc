package dev.wireup.launcher.node;

import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.spec.Work;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.program.OpenMpiVariables;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The variables of one step's ranks on this machine, {@code PMI_FD} aside. */
final class RankEnvironment {
    private static final String UNBUFFERING_LIBRARY = "libwireup-unbuffered.so";

    private final Share share;
    private final Work work;
    private final String preloadFolder;

    RankEnvironment(Share share, Caller caller) {
        this.share = share;
        work = share.work();
        preloadFolder = caller.product() + "/lib/preload";
    }

    /** {@code onTerminal} is whether the rank's stdout is one. */
    Map<String, String> of(int local, int numberOnMachine, Work.Program program, boolean onTerminal) {
        TaskSetup task = share.node().stepdTask(local);
        Map<String, String> environment = work.inheritedBy(program);
        var unwanted = new HashSet<>(OpenMpiVariables.LINE_BUFFERING.keySet());
        if (work.wiring().buffering() == Work.Buffering.AUTO) {
            // Only the option wins over the user's own variables.
            unwanted.removeIf(name -> !onTerminal || environment.containsKey(name));
        }
        task.applyTo(environment);
        share.extraVariables().forEach(environment::putIfAbsent);
        environment.keySet().removeAll(unwanted);
        if (environment.containsKey("SLURM_JOB_ID")) {
            // Slurm's are those of a daemon or of the batch step, and sites pick a rank's GPU by them.
            environment.put("SLURM_PROCID", Integer.toString(task.rank()));
            environment.put("SLURM_LOCALID", Integer.toString(numberOnMachine));
        }
        environment.putAll(program.assigned());
        environment.putAll(task.variables());
        if (work.wiring().buffering() == Work.Buffering.NONE) {
            unbuffer(environment);
        }
        if (work.wiring().protocol() == Work.Protocol.PMIX) {
            Set<String> kept = work.size() > 1 ? Set.of("PMI_PORT", "PMI_ID") : Set.of();
            environment.keySet().removeIf(name -> name.startsWith("PMI_") && !kept.contains(name));
        }
        return environment;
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
