package dev.wireup.launcher.cli.placement;

import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import java.util.Locale;

/** Whose defaults a job takes for its slots, its mapping and its binding. */
enum Like {
    WIREUP,
    OPEN_MPI_4,
    OPEN_MPI_5,
    INTEL,
    HYDRA;

    /** Up to so many ranks, Open MPI binds each to a core. */
    private static final int FEW_RANKS = 2;

    static Like of(Setting setting, LinkedMpi library) throws UsageException {
        Like own = switch (library.kind()) {
            case OPEN_MPI_4 -> OPEN_MPI_4;
            case OPEN_MPI_5 -> OPEN_MPI_5;
            case INTEL -> INTEL;
            case MPICH -> HYDRA;
            case UNKNOWN -> WIREUP;
        };
        return switch (setting.value().strip().toLowerCase(Locale.ROOT)) {
            case "", "wireup" -> WIREUP;
            case "auto" -> own;
            case "openmpi" -> own.isOpenMpi() ? own : OPEN_MPI_5;
            case "openmpi4" -> OPEN_MPI_4;
            case "openmpi5" -> OPEN_MPI_5;
            case "intel" -> INTEL;
            case "hydra" -> HYDRA;
            default ->
                throw UsageException.badValue(
                        setting.source(), "openmpi, openmpi4, openmpi5, intel, hydra, auto or wireup", setting.value());
        };
    }

    boolean isOpenMpi() {
        return this == OPEN_MPI_4 || this == OPEN_MPI_5;
    }

    /** Fills in what the policies leave open. {@code crowded} is whether that launcher would then not bind. */
    Policies complete(Policies given, int ranks, boolean crowded) {
        Policy map = given.mapBy();
        Policy rank = given.rankBy();
        Policy bind = given.bindTo();
        if (this == HYDRA
                && given.width() == 0
                && map.perPart() == 0
                && !map.word().equals("gpu")) {
            return given.with(map, rank, bind.orByDefault("none"));
        } else if (!isOpenMpi() || bind.word().equals("gpu") || map.word().equals("gpu")) {
            return given;
        }
        String processor = given.hwthreadCpus() ? "hwthread" : "core";
        boolean unplaced = map.word().equals("seq");
        String usual = ranks <= FEW_RANKS || unplaced ? processor : "numa";
        if (given.width() > 0) {
            return given.with(map, this == OPEN_MPI_5 ? rank.orByDefault("fill") : rank, bind);
        } else if (this == OPEN_MPI_4) {
            map = map.orByDefault(usual);
            return given.with(map, rank, bind.orByDefault(crowded || unplaced ? "none" : wordOf(map, usual)));
        }
        map = map.orByDefault(wordOf(bind, processor));
        bind = bind.orByDefault(crowded ? "none" : wordOf(map, usual));
        // Without a part to take turns over, version 5 fills one before the next.
        Policy within = map.level().isPresent() || bind.level().isEmpty()
                ? map
                : Policy.NONE.orByDefault(bind.level().get() == Level.HWTHREAD ? "hwthread" : processor);
        return given.with(within, map.has("span") ? rank : rank.orByDefault("fill"), bind);
    }

    private static String wordOf(Policy policy, String otherwise) {
        return policy.level().isPresent() ? policy.word() : otherwise;
    }
}
