package dev.wireup.tree.io;

import com.kenai.jffi.Library;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/** Where every use of jffi, our bridge to C, starts. */
public final class Jffi {
    /** The C library, and whatever else the JVM has loaded. */
    public static final Library LIBC = load(System.getProperty("wireup.lib"));

    private Jffi() {}

    /**
     * The product has the native part unpacked in its folder, and loads it without jffi's own loader. That one starts
     * java.util.logging, which takes a sixth of a launch's CPU time.
     */
    private static Library load(@Nullable String folder) {
        if (folder != null) {
            System.load(folder + "/libjffi-1.2.so");
            try {
                Field loaded = Class.forName("com.kenai.jffi.Init").getDeclaredField("loaded");
                loaded.setAccessible(true);
                loaded.setBoolean(null, true);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("this is not the jffi that Wireup was built with", e);
            }
        }
        return Library.getDefault();
    }
}
