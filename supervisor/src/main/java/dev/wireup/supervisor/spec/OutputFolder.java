package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.Locale;

/**
 * Where {@code --output-filename} puts each rank's streams, laid out as by Open MPI 4.
 *
 * @param numbered whether the first step has a folder of its own, as spawned ones always do
 * @param copied whether the output also goes where it would without this
 * @param flat whether the path is the start of each file's name, as for Open MPI 5's {@code --output file=}
 */
public record OutputFolder(String path, boolean numbered, boolean copied, boolean flat) {
    public OutputFolder(String path, boolean numbered, boolean copied) {
        this(path, numbered, copied, false);
    }

    /** Colons that no modifier follows are part of the name. */
    public static OutputFolder parse(Setting setting) throws UsageException {
        String path = setting.value();
        boolean numbered = true;
        boolean copied = true;
        for (int colon = path.lastIndexOf(':'); colon >= 0; colon = path.lastIndexOf(':')) {
            String modifiers = path.substring(colon + 1).toLowerCase(Locale.ROOT);
            if (!modifiers.matches("(nojobid|nocopy|copy)(,(nojobid|nocopy|copy))?")) {
                break;
            }
            numbered &= !modifiers.contains("nojobid");
            copied &= !modifiers.contains("nocopy");
            path = path.substring(0, colon);
        }
        return new OutputFolder(Values.nonEmpty(setting.source(), path), numbered, copied);
    }

    /** Empty for the working directory. */
    public String folderOf(int step, int rank, int size) {
        String file = fileOf(step, rank, size, false);
        return file.substring(0, Math.max(0, file.lastIndexOf('/')));
    }

    /** The rank is padded to as many digits as the job's size has. */
    public String fileOf(int step, int rank, int size, boolean stderr) {
        String number = Integer.toString(rank);
        String padded = "0".repeat(Math.max(0, Integer.toString(size).length() - number.length())) + number;
        String job = numbered || step > 0 ? (flat ? "." : "/") + (step + 1) : "";
        return flat
                ? path + job + "." + padded + (stderr ? ".err" : ".out")
                : path + job + "/rank." + padded + (stderr ? "/stderr" : "/stdout");
    }
}
