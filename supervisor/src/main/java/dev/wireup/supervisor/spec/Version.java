package dev.wireup.supervisor.spec;

import java.util.Objects;

/** This build's version. */
public final class Version {
    private Version() {}

    /** Not from a resource, since the JDK finds none in a jar whose path has a folder that ends in "!". */
    public static String current() {
        Module module = Version.class.getModule();
        if (module.isNamed()) {
            return module.getDescriptor().rawVersion().orElse("unpackaged");
        }
        return Objects.requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    /** With the sources that it was built from. A daemon understands only the orders of the very same build. */
    public static String withBuild() {
        return current() + "+"
                + System.getProperty("wireup.build", "unpackaged").replace("wireup-build-", "");
    }
}
