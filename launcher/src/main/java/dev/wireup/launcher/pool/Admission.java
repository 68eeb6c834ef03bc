package dev.wireup.launcher.pool;

import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.PoolOptions;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.frontend.LaunchRequest;
import dev.wireup.node.context.Caller;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.OwnEntries;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.FilePattern;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Decides whether a job would behave in the pool as it does cold. Any thread may call it. */
final class Admission {
    private final PoolOptions options;
    private final Caller poolCaller;
    private final BatchSystem batch;
    private final LaunchRequest poolRequest;
    private final PoolHosts hosts;
    private final int cores = Runtime.getRuntime().availableProcessors();

    Admission(PoolOptions options, FrontEnd frontEnd, PoolHosts hosts) {
        this.options = options;
        this.hosts = hosts;
        poolCaller = frontEnd.caller();
        batch = BatchSystem.of(poolCaller.environment());
        poolRequest = frontEnd.request();
    }

    /** Another batch job has hosts of its own. The fields may be any version's, so only the variables are read. */
    PoolOptions optionsFor(List<String> fields) {
        String jobId = BatchSystem.of(LaunchRequest.environmentIn(fields)).jobId();
        return jobId.equals(batch.jobId()) ? options : PoolOptions.NONE;
    }

    Command.Run admit(LaunchRequest request, Caller caller) throws ColdStart {
        BatchSystem theirs = BatchSystem.of(caller.environment());
        if (!theirs.jobId().equals(batch.jobId())) {
            throw new ColdStart("it was in another " + (theirs.jobId().isEmpty() ? batch : theirs).name() + " job");
        }
        require(
                request.circumstances().equals(poolRequest.circumstances()),
                "it had another cgroup, namespace or privilege");
        Command.Run command = parse(caller);
        JobSpec job = command.job();
        // The pool must know how many files to keep room for.
        require(!job.cluster().awaitsReports() || !job.streams().hasFiles(), "it wrote files for uncounted ranks");
        require(job.singleton().isEmpty(), "it was a singleton");
        // Both leave files that are named for no step, so they need a job's own folders.
        LaunchSpec.RankOptions asked = job.launch().options();
        require(!asked.tools() && asked.protocol() != LaunchSpec.Protocol.LIBPMI, "it asked for tools or libpmi");
        require(!job.launch().staging().isWanted(), "it preloaded files, or chose its session folder");
        require(command.pidFile().isEmpty(), "it asked for its pid");
        checkFiles(job, caller);
        if (job.cluster().launcher() != ClusterSpec.Launcher.NONE) {
            // Ranks get these from their daemon, which has the pool's unless the batch system sets them.
            require(
                    job.cluster().launcher() != ClusterSpec.Launcher.BATCH
                            || nodeVariablesOf(theirs).equals(nodeVariablesOf(batch)),
                    "it had other GPUs, or other variables that describe a node");
            checkHosts(job.cluster(), caller);
            require(
                    request.tuning().equals(poolRequest.tuning()),
                    "it had another personality, scheduling or OOM score");
        }
        return command;
    }

    /** The cold launcher will say what is wrong with a command line. */
    Command.Run parse(Caller caller) throws ColdStart {
        UserFiles files = (path, limit) -> {
            if (!isOrdinary(caller, path)) {
                throw new IOException("what is read from it here would be lost to the cold launcher");
            }
            return caller.readFile(path, limit);
        };
        int usable =
                caller.cpus().equals(poolCaller.cpus()) ? cores : caller.cpus().size();
        try {
            var where = new Context(
                    caller.environment(),
                    caller.host(),
                    files,
                    usable,
                    Topology.ofThisMachine(caller.cpus()),
                    caller.directoryPath());
            if (CommandLine.parse(caller.arguments(), where, options) instanceof Command.Run run) {
                return run;
            }
            throw new ColdStart("it asked for no job");
        } catch (UsageException e) {
            throw new ColdStart("its command line was wrong, or read a pipe");
        }
    }

    /** This JVM writes them, under its own umask and limit. */
    private void checkFiles(JobSpec job, Caller caller) throws ColdStart {
        var paths = new ArrayList<>(
                List.of(job.settings().files().report(), job.settings().files().timeline()));
        for (Optional<FilePattern> pattern :
                List.of(job.streams().stdoutFiles(), job.streams().stderrFiles())) {
            pattern.ifPresent(given -> paths.add(given.expand(0, 0, caller.host(), 0, 0)));
        }
        job.streams().folder().ifPresent(folder -> paths.add(folder.fileOf(0, 0, 1, false)));
        paths.removeIf(path -> path.isEmpty() || path.equals("/dev/null"));
        for (String path : paths) {
            require(isOrdinary(caller, path), "it wrote to a pipe or device by name");
            require(caller.shell().umask() == poolCaller.shell().umask(), "it wrote files under another umask");
        }
        require(fileSizeOf(caller) == fileSizeOf(poolCaller), "it had another limit on file size");
    }

    private void checkHosts(ClusterSpec cluster, Caller caller) throws ColdStart {
        List<String> lost = hosts.daemonsFor(cluster).lostAmong(cluster.nodes());
        if (!lost.isEmpty()) {
            throw ColdStart.withNotice("has lost " + lost.get(0) + ", and is starting its daemon again");
        }
        require(
                poolCaller.shell().resources().covers(caller.shell().resources()),
                "it had a higher hard limit or priority");
    }

    private static Map<String, String> nodeVariablesOf(BatchSystem system) {
        var variables = new HashMap<String, String>();
        system.setNodeVariables(variables);
        return variables;
    }

    private static long fileSizeOf(Caller caller) {
        return caller.shell().resources().limitOn(ResourceLimits.FILE_SIZE).soft();
    }

    /** Whether a path means to this JVM what it means to the caller. */
    private static boolean isOrdinary(Caller caller, String path) {
        var file = new File(ByteStrings.text(BytePaths.resolve(caller.directoryPath(), path)));
        try {
            return OwnEntries.behind(caller.directoryPath(), path).isEmpty() && (file.isFile() || !file.exists());
        } catch (IOException e) {
            return false;
        }
    }

    private static void require(boolean holds, String otherwise) throws ColdStart {
        if (!holds) {
            throw new ColdStart(otherwise);
        }
    }
}
