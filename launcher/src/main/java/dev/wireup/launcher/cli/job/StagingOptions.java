package dev.wireup.launcher.cli.job;

import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.Staging;
import java.util.ArrayList;
import java.util.List;

/** Gives Open MPI's options about preloaded files and the session folder their meaning. */
final class StagingOptions {
    private final List<String> files = new ArrayList<>();
    private boolean programs;
    private boolean startsInSession;
    private String sessionRoot = "";

    void apply(OptionUse use) throws UsageException {
        switch (use.option()) {
            case PRELOAD_FILES -> files.addAll(Values.names(use.nextName()));
            case PRELOAD_PROGRAMS, STDIN_OR_PRELOAD -> programs = true;
            case START_IN_SESSION -> startsInSession = true;
            case SESSION_ROOT -> sessionRoot = use.nextName();
            default -> throw new IllegalArgumentException(use.typed() + " is not about staging");
        }
    }

    Staging toStaging(Parameters parameters) {
        String root =
                sessionRoot.isEmpty() ? parameters.get(Parameter.SESSION_ROOT).value() : sessionRoot;
        return new Staging(List.copyOf(files), programs, startsInSession, root);
    }
}
