package dev.wireup.supervisor.spec;

import java.util.Objects;

/** This build's version. */
public final class Version {
    private Version() {}

    /** From the manifest, since the JDK finds no resource in a jar whose path has a folder that ends in "!". */
    public static String current() {
        return Objects.requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    /** With the sources that it was built from. A daemon understands only the orders of the very same build. */
    public static String withBuild() {
        return current() + "+"
                + System.getProperty("wireup.build", "unpackaged").replace("wireup-build-", "");
    }
}
