package dev.wireup.launcher.cli.program;

import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.util.ArrayList;
import java.util.Locale;

/** The options that only tell the ranks' MPI library something. */
public final class LibraryOptions {
    private Setting unusualHandler = Setting.NONE;
    private boolean withholdsHostName;

    public void apply(OptionUse use, Variables variables) throws UsageException {
        if (use.option() == Option.NO_HOST_NAME) {
            withholdsHostName = true;
            return;
        }
        var setting = new Setting(use.typed(), use.next());
        String word = setting.value().strip().toLowerCase(Locale.ROOT).replaceFirst("^mpi_errors_(are_)?", "");
        if (!word.matches("fatal|abort|return")) {
            throw UsageException.badValue(setting.source(), "fatal, abort or return", setting.value());
        }
        unusualHandler = word.equals("fatal") ? Setting.NONE : setting;
        variables.assign("OMPI_MCA_mpi_initial_errhandler", "mpi_errors_" + word.replace("fatal", "are_fatal"));
    }

    public void requireSupportIn(LinkedMpi library) throws UsageException {
        if (unusualHandler.isGiven()
                && library.kind() != LinkedMpi.Kind.OPEN_MPI_5
                && library.kind() != LinkedMpi.Kind.UNKNOWN) {
            throw UsageException.unsupported(
                    unusualHandler.shown(), "only Open MPI 5 reads it; call MPI_Comm_set_errhandler");
        }
    }

    public LaunchSpec.Program applyTo(LaunchSpec.Program program) {
        if (!withholdsHostName) {
            return program;
        }
        var withheld = new ArrayList<>(program.withheld());
        withheld.add(LaunchSpec.HOST_NAME_VARIABLE);
        return program.withVariables(program.assigned(), withheld);
    }
}
