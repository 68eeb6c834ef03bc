package dev.wireup.pmix.library;

import com.kenai.jffi.Library;
import com.kenai.jffi.Platform;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The command for a small JVM that runs a class of ours. */
public final class ChildJvm {
    /** Set while the build records which classes a job loads: a program that stands in for java. */
    static final @Nullable String RECORDER = System.getProperty("wireup.java");

    private ChildJvm() {}

    /** Its class path holds the jars of {@code main}, of the {@code needed} classes and of jffi. */
    public static ProcessBuilder running(Class<?> main, List<Class<?>> needed) throws IOException {
        String lib = System.getProperty("wireup.lib");
        var command = new ProcessBuilder(new ArrayList<>(lib == null ? ofLibrary(main, needed) : ofProduct(lib)));
        command.command().add(main.getName());
        command.environment().keySet().removeIf(name -> name.endsWith("JAVA_OPTIONS") || name.startsWith("JAVA_TOOL"));
        return command;
    }

    /** With this JVM's own options, which fit the user's limits and start it sooner. */
    private static List<String> ofProduct(String lib) {
        return List.of(
                RECORDER == null ? java() : RECORDER,
                "@" + lib + "/jvm.options",
                "-Xmn2m",
                "-Xmx" + Runtime.getRuntime().maxMemory(),
                "-XX:+ExitOnOutOfMemoryError",
                "-Dwireup.lib=" + lib,
                "-cp",
                System.getProperty("java.class.path"));
    }

    private static List<String> ofLibrary(Class<?> main, List<Class<?>> needed) throws IOException {
        var classes = new ArrayList<Class<?>>(List.of(main, Library.class));
        classes.addAll(needed);
        return List.of(
                java(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Xmx1g",
                "-Xlog:disable",
                "-XX:+DisplayVMOutputToStderr",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash",
                "-cp",
                classPath(classes));
    }

    private static String java() {
        return System.getProperty("java.home") + "/bin/java";
    }

    /** A scheduler's own class path often lacks the jars that it has loaded us from. */
    private static String classPath(List<Class<?>> classes) throws IOException {
        var jars = new LinkedHashSet<String>();
        for (Class<?> each : classes) {
            CodeSource source = each.getProtectionDomain().getCodeSource();
            if (source == null || source.getLocation() == null) {
                throw new IOException("cannot tell which jar " + each.getName() + " was loaded from");
            }
            jars.add(fileOf(source.getLocation()));
        }
        URL jffi = Library.class.getResource("/jni/" + Platform.getPlatform().getName() + "/libjffi-1.2.so");
        if (jffi != null && jffi.openConnection() instanceof JarURLConnection jar) {
            jars.add(fileOf(jar.getJarFileURL()));
        }
        return String.join(":", jars);
    }

    private static String fileOf(URL jar) throws IOException {
        if (!jar.getProtocol().equals("file")) {
            throw new IOException("a child JVM cannot load Wireup from " + jar + ", which is not a plain file");
        }
        try {
            return Path.of(jar.toURI()).toString();
        } catch (URISyntaxException notEscaped) {
            return jar.getPath();
        }
    }
}
