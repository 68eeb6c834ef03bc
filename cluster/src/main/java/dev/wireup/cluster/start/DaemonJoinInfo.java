package dev.wireup.cluster.start;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.supervisor.spec.Version;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.link.Addresses;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * All that a daemon needs to join the tree. It holds the secret, so it goes down the daemon's stdin, as one line. With
 * {@code --secret-file} it goes on the command line instead, and holds only what follows that file's key in the secret.
 * The line names the build, and a daemon reads only that of its own.
 *
 * @param host the name to join under, or {@link #NAMED_BY_BATCH_SYSTEM}
 * @param launcher every address that the launcher may be reached at, the likeliest first
 * @param patience how long to try them
 * @param isStartedByBatchSystem whether the daemon is a task of the batch job, with that system's variables and signals
 */
public record DaemonJoinInfo(
        String secret,
        String host,
        List<InetSocketAddress> launcher,
        Duration patience,
        boolean isStartedByBatchSystem) {
    public static final String NAMED_BY_BATCH_SYSTEM = "";

    static final String FORMAT = "wireup-invitation";
    private static final String SECRET_FILE = "--secret-file";
    private static final String SECRET_VARIABLE = "--secret-variable";
    private static final int MAX_BYTES = 60_000;

    public DaemonJoinInfo(String secret, String host, List<InetSocketAddress> launcher, Duration patience) {
        this(secret, host, launcher, patience, host.equals(NAMED_BY_BATCH_SYSTEM));
    }

    /** In a daemon that was started with these arguments. */
    public static DaemonJoinInfo of(List<String> arguments, Caller caller) throws IOException, UsageException {
        int option = Math.max(arguments.indexOf(SECRET_FILE), arguments.indexOf(SECRET_VARIABLE));
        if (option < 0 || option + 1 == arguments.size()) {
            return read(caller.streams().stdin());
        }
        DaemonJoinInfo open = parse(String.join(" ", arguments.subList(option + 2, arguments.size())));
        SharedSecret shared = arguments.get(option).equals(SECRET_FILE)
                ? SharedSecret.read(caller::readFile, arguments.get(option + 1))
                : SharedSecret.inVariable(arguments.get(option + 1), caller.environment());
        return open.withSecret(shared.key() + open.secret);
    }

    public static Optional<String> secretFileIn(List<String> arguments) {
        int option = arguments.indexOf(SECRET_FILE);
        return option < 0 || option + 1 == arguments.size() ? Optional.empty() : Optional.of(arguments.get(option + 1));
    }

    /** Reads up to the end of the line, since the remote shell may keep stdin open. Errors never quote it. */
    private static DaemonJoinInfo read(int descriptor) throws IOException {
        ByteBuffer line = ByteBuffer.allocate(MAX_BYTES);
        int count = 1;
        while (count != 0 && line.hasRemaining() && (line.position() == 0 || line.get(line.position() - 1) != '\n')) {
            count = Descriptors.read(descriptor, line);
        }
        return parse(ISO_8859_1.decode(line.flip()).toString());
    }

    static DaemonJoinInfo parse(String line) throws IOException {
        String[] fields = line.strip().split(" ", -1);
        if (fields.length < 2 || !fields[0].equals(FORMAT)) {
            throw new IOException("no invitation came on stdin; the remote shell must pass its stdin on, as"
                    + " kubectl exec -i does, or else give mpiexec a --secret-file that every host has");
        } else if (!fields[1].equals(Version.withBuild())) {
            throw new IOException("this host has Wireup " + Version.withBuild() + ", and mpiexec is of version "
                    + ByteStrings.readable(fields[1]));
        }
        try {
            var in = new PayloadReader(HexFormat.of().parseHex(fields[fields.length - 1]));
            return new DaemonJoinInfo(
                    in.text(), in.text(), in.list(() -> Addresses.read(in)), in.duration(), in.flag());
        } catch (IllegalArgumentException | MalformedFrame e) {
            throw new IOException("the invitation on stdin is damaged");
        }
    }

    public DaemonJoinInfo forHost(String name) {
        return forHost(name, false);
    }

    public DaemonJoinInfo forHost(String name, boolean byBatchSystem) {
        return new DaemonJoinInfo(secret, name, launcher, patience, byBatchSystem);
    }

    private DaemonJoinInfo withSecret(String other) {
        return new DaemonJoinInfo(other, host, launcher, patience, isStartedByBatchSystem);
    }

    /** For a daemon's command line. {@code path} is where the daemon finds the file that the secret starts from. */
    List<String> asArguments(SharedSecret shared, String path) {
        DaemonJoinInfo open = withSecret(secret.substring(shared.key().length()));
        var words = new ArrayList<>(
                shared.inVariable() ? List.of(SECRET_VARIABLE, shared.file()) : List.of(SECRET_FILE, path));
        words.addAll(List.of(open.encode().strip().split(" ", -1)));
        return words;
    }

    String encode() {
        var out = new PayloadWriter().text(secret).text(host);
        out.list(launcher, address -> Addresses.write(out, address))
                .duration(patience)
                .flag(isStartedByBatchSystem);
        return FORMAT + " " + Version.withBuild() + " " + HexFormat.of().formatHex(out.toBytes()) + "\n";
    }

    @Override
    public String toString() {
        return "the join info of " + host;
    }
}
