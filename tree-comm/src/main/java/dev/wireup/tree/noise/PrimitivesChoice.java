package dev.wireup.tree.noise;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Which library encrypts. Wireup's own JVMs have no optimising compiler, so there the system's OpenSSL is ten times as
 * fast as the JDK, and loads sooner. An embedder's JVM is left to the JDK, with no native code of our choosing.
 */
public final class PrimitivesChoice {
    private static final boolean IN_OWN_JVM = System.getProperty("wireup.lib") != null;
    private static final AtomicBoolean PREPARED = new AtomicBoolean();

    private PrimitivesChoice() {}

    public static Primitives get() {
        return Holder.CHOSEN;
    }

    /** Loads the library beside the caller's work, for a handshake that is to come. */
    public static void prepare() {
        if (IN_OWN_JVM && !PREPARED.getAndSet(true)) {
            var loader = new Thread("wireup-cipher") {
                @Override
                public void run() {
                    get();
                }
            };
            loader.setDaemon(true);
            loader.start();
        }
    }

    private static final class Holder {
        static final Primitives CHOSEN = choose();

        private static Primitives choose() {
            Primitives system = IN_OWN_JVM ? OpenSslPrimitives.load("libcrypto.so.3", "libcrypto.so.1.1") : null;
            return system == null ? new JdkPrimitives() : system;
        }
    }
}
