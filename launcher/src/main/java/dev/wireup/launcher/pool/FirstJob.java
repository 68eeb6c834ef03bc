package dev.wireup.launcher.pool;

import dev.wireup.launcher.frontend.LaunchRequest;
import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The job that has left an automatic pool behind. Its request is the pool's stdin. */
final class FirstJob {
    private FirstJob() {}

    /** Empty if only its own launcher can tell what it is, or if no job has started the pool. */
    static Optional<JobSpec> read(Caller pool, Admission admission) {
        int directory = -1;
        try {
            Path input = Path.of("/proc/self/fd/" + pool.streams().stdin());
            String fields = Files.isRegularFile(input) ? Files.readString(input, StandardCharsets.ISO_8859_1) : "";
            if (!fields.endsWith("\0")) {
                return Optional.empty();
            }
            var request = new LaunchRequest(List.of(fields.split("\0")));
            directory = Descriptors.openDirectory(
                    request.caller(-1, pool.streams()).shell().directory());
            return Optional.of(
                    admission.parse(request.caller(directory, pool.streams())).job());
        } catch (IOException | ColdStart e) {
            return Optional.empty();
        } finally {
            Descriptors.close(directory);
        }
    }

    /** Whether a job that names no hosts needs no daemons, which is not so in a batch job. */
    static boolean staysHereByDefault(Caller pool, Admission admission) {
        var plain = new Caller(
                pool.host(),
                pool.product(),
                List.of("run", "true"),
                pool.environment(),
                pool.setup(),
                pool.shell(),
                pool.streams(),
                pool.descriptors(),
                pool.frontEnd());
        try {
            return admission.parse(plain).job().cluster().launcher() == ClusterSpec.Launcher.NONE;
        } catch (ColdStart e) {
            return false;
        }
    }
}
