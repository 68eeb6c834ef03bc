package dev.wireup.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.embedding.Embedding;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;

/** What has been released must be kept for ever. This module is the one that sees both public packages. */
class PublicApiTest {
    /** The one way in for Wireup's own modules, which its Javadoc puts outside the API. */
    private static final String HIDDEN = "MpiPlugin(" + Embedding.class.getName() + ")";

    private static final Path PINNED = Path.of("../config/public-api.txt");

    @Test
    void thePublicApiIsThePinnedOne() throws Exception {
        Path actual = Files.writeString(Path.of("target/public-api.txt"), listing());

        assertThat(actual)
                .as("If the change is meant, and only adds, copy %s to %s", actual.toAbsolutePath(), PINNED)
                .hasSameTextualContentAs(PINNED);
    }

    @Test
    void noInternalTypeIsInAPublicSignature() throws Exception {
        assertThat(Pattern.compile("[\\w$]+(\\.[\\w$]+)+").matcher(listing()).results())
                .extracting(type -> type.group())
                .isNotEmpty()
                .isSubsetOf(allowedAmong(listing()));
    }

    private static List<String> allowedAmong(String listing) throws Exception {
        var allowed = new ArrayList<>(publicTypes());
        allowed.add(JavaRDD.class.getName());
        Pattern.compile("java\\.[\\w$.]+").matcher(listing).results().forEach(type -> allowed.add(type.group()));
        return allowed;
    }

    private static String listing() throws Exception {
        var lines = new ArrayList<String>();
        for (String type : publicTypes()) {
            var text = new StringWriter();
            String classPath = locationOf(Class.forName(type)).toString();
            ToolProvider javap = ToolProvider.findFirst("javap").orElseThrow();
            assertThat(javap.run(new PrintWriter(text), new PrintWriter(text), "-protected", "-cp", classPath, type))
                    .isZero();
            List<String> printed = text.toString()
                    .replace(" synchronized", "")
                    .lines()
                    .filter(line -> !line.contains(HIDDEN))
                    .toList();
            // Locks and the order of members are no part of the API.
            lines.add(printed.get(1));
            lines.addAll(new TreeSet<>(printed.subList(2, printed.size() - 1)));
            lines.add("}");
        }
        return String.join("\n", lines) + "\n";
    }

    private static List<String> publicTypes() throws Exception {
        var names = new TreeSet<String>();
        for (Class<?> entry : List.of(MpiPlugin.class, MpiStage.class)) {
            Path location = locationOf(entry);
            try (var jar = Files.isDirectory(location) ? null : FileSystems.newFileSystem(location);
                    var files = Files.newDirectoryStream(
                            (jar == null ? location : jar.getPath("/"))
                                    .resolve(entry.getPackageName().replace('.', '/')),
                            "*.class")) {
                for (Path file : files) {
                    String name = entry.getPackageName() + "."
                            + file.getFileName().toString().replace(".class", "");
                    if (isVisible(Class.forName(name, false, entry.getClassLoader()))) {
                        names.add(name);
                    }
                }
            }
        }
        return List.copyOf(names);
    }

    private static boolean isVisible(Class<?> type) {
        return type == null || (Modifier.isPublic(type.getModifiers()) && isVisible(type.getEnclosingClass()));
    }

    private static Path locationOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
