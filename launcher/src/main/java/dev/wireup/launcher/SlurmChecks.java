package dev.wireup.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.SearchPath;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code wireup doctor} checks of the Slurm plugin. It submits no job, but runs steps in one that it is in. */
final class SlurmChecks {
    private static final int PATIENCE_SECONDS = 60;
    private static final int MAX_OUTPUT_BYTES = 1 << 20;
    private static final int WRITABLE_BY_GROUP_OR_ALL = 0b010_010;
    private static final int STICKY = 1 << 9;

    private final Caller caller;
    private final Path commands;
    private final Path lib;
    private final Consumer<String> pass;
    private final BiConsumer<String, String> fail;

    /** The text is stdout and stderr together. */
    private record Answer(boolean succeeded, String text) {
        String inOneLine() {
            return text.lines().distinct().limit(4).collect(Collectors.joining("; "));
        }

        String find(String pattern) {
            Matcher found = Pattern.compile(pattern, Pattern.MULTILINE).matcher(text);
            return found.find() ? found.group(1) : "";
        }
    }

    private SlurmChecks(Caller caller, Path commands, Consumer<String> pass, BiConsumer<String, String> fail) {
        this.caller = caller;
        this.commands = commands;
        this.pass = pass;
        this.fail = fail;
        lib = Path.of(ByteStrings.text(caller.product()), "lib");
    }

    /** Says nothing on a machine that is no part of a Slurm cluster. {@code fail} gets a fault, and what to do. */
    static void run(Caller caller, Consumer<String> pass, BiConsumer<String, String> fail) throws IOException {
        Map<String, String> environment = caller.environment();
        Optional<Path> commands = SearchPath.candidates("srun", SearchPath.of(environment, Map.of())).stream()
                .map(file -> Path.of(ByteStrings.text(file)))
                .filter(file -> file.isAbsolute() && Files.isExecutable(file))
                .findFirst()
                .map(Path::getParent);
        if (commands.isPresent() && isConfigured(environment, commands.get())) {
            new SlurmChecks(caller, commands.get(), pass, fail).check();
        }
    }

    /** Slurm's commands would otherwise search the network for a controller. */
    private static boolean isConfigured(Map<String, String> environment, Path commands) {
        return Stream.of("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JOB_ID").anyMatch(environment::containsKey)
                || Stream.of("/etc/slurm", "/run/slurm/conf", commands + "/../etc")
                        .anyMatch(folder -> new File(folder, "slurm.conf").exists());
    }

    private void check() throws IOException {
        String release = ask("scontrol", "--version").find("(\\d+\\.\\d+\\.\\d+)");
        Answer help = ask("srun", "--help");
        Answer types = ask("srun", "--mpi=list");
        boolean hasFlag = help.text().contains("--wireup");
        boolean hasType = !types.find("^(?:srun: )?\\s*(wireup)$").isEmpty();
        if (!hasFlag && !types.text().contains("wireup") && !help.text().contains("wireup")) {
            pass.accept("Slurm " + release + " does not load Wireup's plugin, which only srun needs");
            return;
        } else if (!isBuiltFor(release, types.text().contains("wireup"))) {
            return;
        } else if (!hasFlag) {
            fail.accept(
                    "srun has not loaded spank_wireup.so" + (help.succeeded() ? "" : ": " + help.inOneLine()),
                    "put this line in plugstack.conf: required " + lib.resolve("spank_wireup.so"));
            return;
        }
        pass.accept("Slurm " + release + " loads the plugin, so srun takes --wireup"
                + (hasType ? " and --mpi=wireup" : ". --mpi=wireup needs " + lib + " in PluginDir"));
        checkOwner();
        if (checkSettings(hasType) && caller.environment().containsKey("SLURM_JOB_ID")) {
            runStep(hasType ? "--mpi=wireup" : "--wireup");
        } else {
            pass.accept("no compute node was tried; salloc -N 2 wireup doctor does that");
        }
    }

    /** Slurm wants an MPI plugin of its very release, and a SPANK plugin of its first two numbers. */
    private boolean isBuiltFor(String release, boolean exactly) throws IOException {
        Path file = lib.resolve("slurm/version");
        String built = Files.exists(file) ? Files.readString(file).strip() : "";
        if (exactly ? built.equals(release) : built.startsWith(release.replaceFirst("\\d+$", ""))) {
            return true;
        }
        fail.accept(
                "the plugin in " + lib + (built.isEmpty() ? " is not built" : " is built for Slurm " + built)
                        + ", and this is Slurm " + release,
                "run " + lib.resolve("slurm/rebuild") + ", and restart each slurmd");
        return false;
    }

    /** slurmstepd runs the plugin as root. */
    private void checkOwner() throws IOException {
        for (String name : List.of("spank_wireup.so", "mpi_wireup.so")) {
            for (Path path = lib.resolve(name).toRealPath(); path != null; path = path.getParent()) {
                int mode = (Integer) Files.getAttribute(path, "unix:mode");
                if (!Files.getAttribute(path, "unix:uid").equals(0)
                        || ((mode & WRITABLE_BY_GROUP_OR_ALL) != 0 && (mode & STICKY) == 0)) {
                    fail.accept(
                            "someone other than root can change " + path + ", and Slurm runs the plugin as root",
                            "chown root " + path + "; chmod go-w " + path);
                    return;
                }
            }
        }
        pass.accept("only root can change the plugin");
    }

    private boolean checkSettings(boolean hasType) throws IOException {
        Answer settings = ask("scontrol", "show", "config");
        String type = settings.find("^MpiDefault\\s*= (\\w+)");
        if (!settings.succeeded()) {
            fail.accept("Slurm's controller does not answer: " + settings.inOneLine(), "see that slurmctld runs");
            return false;
        } else if (type.equals("wireup") && !hasType) {
            fail.accept("MpiDefault is wireup, which srun cannot find", "add " + lib + " to PluginDir");
            return false;
        }
        String ports = settings.find("^SrunPortRange\\s*= ([1-9]\\S+)");
        pass.accept("MpiDefault is " + (type.isEmpty() ? "none" : type) + ", and SrunPortRange is "
                + (ports.isEmpty() ? "not set" : ports));
        return true;
    }

    /** It needs each node's plugin and Java, and its way through the firewall. */
    private void runStep(String option) throws IOException {
        String nodes = caller.environment().getOrDefault("SLURM_JOB_NUM_NODES", "1");
        String probe = lib.resolve("wireup-probe").toString();
        Answer step =
                ask("srun", "-Q", option, "--overlap", "-N", nodes, "-n", nodes, "--ntasks-per-node=1", probe, "2");
        if (step.succeeded()
                && String.valueOf(step.text().lines().filter("ok"::equals).count())
                        .equals(nodes)) {
            pass.accept("srun " + option + " works: a rank on each of " + nodes + " nodes met the others in a fence");
        } else {
            fail.accept(
                    "a step with " + option + " failed: " + step.inOneLine(),
                    "see that each node has the plugin and Java 17, that its slurmd has been restarted since, and"
                            + " that it can reach this machine's ports");
        }
    }

    private Answer ask(String program, String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(commands.resolve(program).toString()));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
        builder.environment().clear();
        caller.environment()
                .forEach((name, value) -> builder.environment().put(ByteStrings.text(name), ByteStrings.text(value)));
        Process process = builder.start();
        process.getOutputStream().close();
        CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS).execute(process.toHandle()::destroy);
        String text = new String(process.getInputStream().readNBytes(MAX_OUTPUT_BYTES), UTF_8);
        return new Answer(process.onExit().join().exitValue() == 0, text);
    }
}
