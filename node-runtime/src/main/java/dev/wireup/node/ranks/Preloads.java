package dev.wireup.node.ranks;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.Staging;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Puts a job's {@link Staging} into effect on this machine. The files that travel go by numbers: first those of the
 * list, and then the programs.
 */
public final class Preloads {
    private Preloads() {}

    /** In the launcher: the files that travel, in order. */
    public static List<Path> sourcesOf(LaunchSpec launch, Caller caller) throws IOException {
        var sources = new ArrayList<Path>();
        var byPlace = new HashMap<Path, Path>();
        for (String file : launch.staging().files()) {
            Path source = readable(List.of(file), caller.directoryPath(), file);
            Path other = byPlace.putIfAbsent(placeOf(file), source);
            if (other != null && !Files.isSameFile(other, source)) {
                throw new IOException("cannot preload " + ByteStrings.readable(file)
                        + ": another file of the list goes to " + placeOf(file) + " too");
            }
            sources.add(source);
        }
        for (LaunchSpec.Program program :
                launch.staging().programs() ? launch.programs() : List.<LaunchSpec.Program>of()) {
            String name = program.arguments().get(0);
            // The program's own directory may be only on the other hosts.
            String own = program.directoryFrom(caller.directoryPath());
            String directory = Files.isDirectory(pathOf(own)) ? own : caller.directoryPath();
            sources.add(readable(SearchPath.candidates(name, launch.searchPathOf(program)), directory, name));
        }
        return sources;
    }

    public static String sessionRootOf(LaunchSpec launch, String callersDirectory) {
        String root = launch.staging().sessionRoot();
        return root.isEmpty() || root.startsWith("/") ? root : callersDirectory + "/" + root;
    }

    /** In a daemon: keeps the next bytes of a file. Returns why it cannot, or empty. */
    public static String receive(JobContext context, String sessionRoot, int number, int mode, byte[] bytes) {
        try {
            context.scratch().keepSessionIn(sessionRoot);
            Path file = Files.createDirectories(receivedIn(context)).resolve(Integer.toString(number));
            Files.write(file, bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            Files.setAttribute(file, "unix:mode", mode | 0600);
            return "";
        } catch (IOException e) {
            return describe(e);
        }
    }

    /** In a daemon that has received the files. Returns the job as it is to run here. */
    public static LaunchSpec installReceived(LaunchSpec launch, JobContext context, String callersDirectory)
            throws IOException {
        if (!launch.staging().isWanted()) {
            return launch;
        }
        context.scratch().keepSessionIn(sessionRootOf(launch, callersDirectory));
        Path received = receivedIn(context);
        return install(launch, context, callersDirectory, number -> received.resolve(Integer.toString(number)));
    }

    /** The same in the launcher, for a job without daemons. */
    public static LaunchSpec installHere(LaunchSpec launch, JobContext context) throws IOException {
        if (!launch.staging().isWanted()) {
            return launch;
        }
        String directory = context.caller().shell().directory();
        context.scratch().keepSessionIn(sessionRootOf(launch, directory));
        return install(launch, context, directory, sourcesOf(launch, context.caller())::get);
    }

    private static LaunchSpec install(
            LaunchSpec launch, JobContext context, String callersDirectory, IntFunction<Path> sources)
            throws IOException {
        Staging staging = launch.staging();
        var programs = new ArrayList<LaunchSpec.Program>();
        for (LaunchSpec.Program program : launch.programs()) {
            String file = program.arguments().get(0);
            boolean homeless = program.directory().isEmpty() && !Files.isDirectory(pathOf(callersDirectory));
            if (staging.programs()) {
                String folder = context.scratch().keepFolder() + "/program-" + programs.size();
                String copy = folder + "/" + BytePaths.fileName(file);
                copy(sources.apply(staging.files().size() + programs.size()), pathOf(copy), file);
                file = copy;
            } else if (staging.startsInSession() && file.contains("/") && !file.startsWith("/")) {
                file = program.directoryFrom(callersDirectory) + "/" + file;
            }
            boolean inSession = staging.startsInSession() || (staging.programs() && homeless);
            programs.add(program.relocated(file, inSession ? workFolderOf(context) : program.directory()));
        }
        for (String directory : new LinkedHashSet<>(programs.stream()
                .map(each -> each.directoryFrom(callersDirectory))
                .toList())) {
            // Where a host lacks it, the ranks' start says so.
            for (int number = 0; number < staging.files().size() && Files.isDirectory(pathOf(directory)); number++) {
                String name = staging.files().get(number);
                copy(sources.apply(number), pathOf(directory).resolve(placeOf(name)), name);
            }
        }
        return launch.withPrograms(programs);
    }

    /** A relative path that stays below the caller's directory keeps its folders. Any other keeps only its name. */
    private static Path placeOf(String name) {
        Path path = pathOf(name).normalize();
        return path.isAbsolute() || path.startsWith("..") ? requireNonNull(path.getFileName()) : path;
    }

    /** On a shared file system the target may be the source itself, and other hosts may be writing it too. */
    private static void copy(Path source, Path target, String name) throws IOException {
        Path partial = target.resolveSibling(".wireup-" + Entropy.hex(8));
        try {
            if (!Files.isRegularFile(target) || Files.mismatch(source, target) >= 0) {
                Files.createDirectories(target.getParent());
                Files.copy(source, partial);
                Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException e) {
            partial.toFile().delete();
            throw new IOException("cannot preload " + ByteStrings.readable(name) + ": " + describe(e), e);
        }
    }

    private static Path readable(List<String> candidates, String directory, String name) throws IOException {
        for (String candidate : candidates) {
            Path file = pathOf(directory).resolve(pathOf(candidate));
            if (Files.isRegularFile(file) && Files.isReadable(file)) {
                return file;
            }
        }
        throw new IOException("cannot preload " + ByteStrings.readable(name) + ": it is not a file that can be read");
    }

    private static String workFolderOf(JobContext context) throws IOException {
        String folder = context.scratch().keepFolder() + "/work";
        Files.createDirectories(pathOf(folder));
        return folder;
    }

    private static Path receivedIn(JobContext context) throws IOException {
        return pathOf(context.scratch().keepFolder() + "/received");
    }

    private static Path pathOf(String bytes) {
        return Path.of(ByteStrings.text(bytes));
    }

    /** The JDK leaves the reason out of this one. */
    private static String describe(IOException error) {
        return error.getMessage() + (error instanceof AccessDeniedException ? ": Permission denied" : "");
    }
}
