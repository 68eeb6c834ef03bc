package dev.wireup.launcher;

import dev.wireup.node.posix.Libc;
import java.util.Objects;

/** Points the libraries at the product's folder, and loads the slowest beside the rest of the start-up. */
final class Libraries {
    private Libraries() {}

    static void loadInBackground(String lib) {
        System.setProperty("jffi.boot.library.path", lib);
        System.setProperty("org.newsclub.net.unix.library.override", lib + "/libjunixsocket.so");
        String level = Objects.requireNonNullElse(System.getenv("WIREUP_LOG"), "");
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", level.isEmpty() ? "off" : level);
        // It would otherwise warn when two threads are the first to log at once.
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        var loader = new Thread("wireup-libraries") {
            @Override
            public void run() {
                Libc.errno();
            }
        };
        loader.setDaemon(true);
        loader.start();
    }
}
