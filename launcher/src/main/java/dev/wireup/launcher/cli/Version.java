package dev.wireup.launcher.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/** This build's version. */
public final class Version {
    private Version() {}

    public static String current() {
        var build = new Properties();
        try (InputStream stream = Version.class.getResourceAsStream("version.properties")) {
            build.load(stream);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return build.getProperty("version");
    }
}
