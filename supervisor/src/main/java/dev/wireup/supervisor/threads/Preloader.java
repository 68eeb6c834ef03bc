package dev.wireup.supervisor.threads;

import dev.wireup.tree.link.Entropy;

/** Loads what a launch will need on a second core, while a new JVM still reads its job. */
public final class Preloader {
    private Preloader() {}

    /** The JDK's random numbers are its slowest part that every job needs, and its Unix sockets wait for them too. */
    public static void start(Runnable more) {
        var loader = new Thread(
                () -> {
                    Entropy.bytes(1);
                    more.run();
                },
                "wireup-preloader");
        loader.setDaemon(true);
        loader.start();
    }
}
