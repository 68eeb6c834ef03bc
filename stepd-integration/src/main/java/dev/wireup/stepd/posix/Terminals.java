package dev.wireup.stepd.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;

/** Pseudo-terminals, so that a rank finds a terminal where the user has one. */
public final class Terminals {
    private static final int STRUCT_BYTES = 128;
    private static final int OUTPUT_FLAGS_OFFSET = 4;
    private static final int OPOST = 1;
    private static final long TIOCGWINSZ = 0x5413;
    private static final long TIOCSWINSZ = 0x5414;

    private Terminals() {}

    public static boolean isTerminal(int descriptor) {
        return Libc.ISATTY.call(descriptor) == 1;
    }

    /** Opens one of the same size as {@code model}. It passes bytes unchanged, since the model will process them. */
    public static Descriptors.Ends openLike(int model) throws SystemError {
        int master = Descriptors.open(-1, "/dev/ptmx", Descriptors.O_RDWR);
        try {
            ByteBuffer settings = Descriptors.struct(STRUCT_BYTES);
            Libc.TCGETATTR.checked(master, settings);
            settings.putInt(OUTPUT_FLAGS_OFFSET, settings.getInt(OUTPUT_FLAGS_OFFSET) & ~OPOST);
            Libc.TCSETATTR.checked(master, 0, settings);
            ByteBuffer size = Descriptors.struct(STRUCT_BYTES);
            if (Libc.IOCTL.call(model, TIOCGWINSZ, size) == 0) {
                Libc.IOCTL.call(master, TIOCSWINSZ, size);
            }
            Libc.UNLOCKPT.checked(master);
            return new Descriptors.Ends(master, Descriptors.open(-1, nameOf(master), Descriptors.O_RDWR));
        } catch (SystemError e) {
            Descriptors.close(master);
            throw e;
        }
    }

    private static String nameOf(int master) throws SystemError {
        ByteBuffer name = Descriptors.struct(STRUCT_BYTES);
        int errno = Libc.PTSNAME_R.call(master, name, STRUCT_BYTES);
        if (errno != 0) {
            throw new SystemError(errno);
        }
        String padded = ISO_8859_1.decode(name).toString();
        return padded.substring(0, padded.indexOf('\0'));
    }
}
