package dev.wireup.tree.io;

import java.io.Closeable;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/** Clean-up that must go on whatever one part of it says. */
public final class Closeables {
    private Closeables() {}

    public static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            LoggerFactory.getLogger(Closeables.class).warn("Cannot close {}", resource, e);
        }
    }
}
