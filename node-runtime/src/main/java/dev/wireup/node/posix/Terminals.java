package dev.wireup.node.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;

/** Pseudo-terminals, so that a rank finds a terminal where the user has one. */
public final class Terminals {
    /** The size of what is not a terminal. */
    public static final long NONE = -1;

    /** The size of one that nobody looks at. */
    public static final long SIZELESS = 0;

    private static final int STRUCT_BYTES = 128;
    private static final int OUTPUT_FLAGS_OFFSET = 4;
    private static final int OPOST = 1;
    private static final long TIOCGWINSZ = 0x5413;
    private static final long TIOCSWINSZ = 0x5414;

    private Terminals() {}

    /** A terminal's {@code winsize} as one number, or {@link #NONE}. */
    public static long sizeOf(int descriptor) {
        ByteBuffer size = Descriptors.struct(STRUCT_BYTES);
        return Libc.IOCTL.call(descriptor, TIOCGWINSZ, size) == 0 ? size.getLong(0) : NONE;
    }

    /** Opens one of this size. It passes bytes unchanged, since the user's own will process them. */
    public static Descriptors.Ends open(long size) throws SystemError {
        int master = Descriptors.open(-1, "/dev/ptmx", Descriptors.O_RDWR);
        try {
            ByteBuffer settings = Descriptors.struct(STRUCT_BYTES);
            Libc.TCGETATTR.checked(master, settings);
            settings.putInt(OUTPUT_FLAGS_OFFSET, settings.getInt(OUTPUT_FLAGS_OFFSET) & ~OPOST);
            Libc.TCSETATTR.checked(master, 0, settings);
            Libc.IOCTL.call(master, TIOCSWINSZ, Descriptors.struct(STRUCT_BYTES).putLong(0, size));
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
