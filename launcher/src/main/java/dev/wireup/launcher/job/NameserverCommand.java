package dev.wireup.launcher.job;

import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.node.context.Caller;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.names.NameServer;
import dev.wireup.stepd.names.RemoteNames;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.PortVariables;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.service.RootService;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;

/**
 * {@code wireup nameserver}. Its secret lies in the user's home folder while it runs, where only the user's jobs read
 * it.
 */
public final class NameserverCommand {
    private static final String PREFIX = ".wireup-nameserver-";

    private NameserverCommand() {}

    /** Prints the address, and serves until a signal ends it. */
    public static int serve(Endpoint endpoint, FrontEnd frontEnd)
            throws IOException, UsageException, InterruptedException {
        var ended = new CountDownLatch(1);
        frontEnd.onEnd(ended::countDown);
        PortRange ports = PortVariables.rangeIn(frontEnd.caller().environment()).orElse(PortRange.ANY);
        RootService service = NameServer.start(endpoint.resolve().get(0), ports);
        // Servers on several hosts may share a port number and a home folder.
        Path file = homeOf(frontEnd.caller()).resolve(PREFIX + service.address().getPort() + "-" + Entropy.hex(4));
        try {
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(file, service.secret());
        } catch (IOException e) {
            throw new IOException("cannot write the nameserver's secret to " + file, e);
        }
        System.out.println(new Endpoint(endpoint.host(), service.address().getPort()));
        ended.await();
        Files.deleteIfExists(file);
        service.stop();
        return 0;
    }

    public static RemoteNames connect(Endpoint endpoint, RootService service, Caller caller)
            throws IOException, UsageException {
        Path home = homeOf(caller);
        String trouble = "you run no nameserver at " + endpoint + ": its secret would be in " + home;
        for (File file : Objects.requireNonNullElse(home.toFile().listFiles(), new File[0])) {
            try {
                if (file.getName().startsWith(PREFIX + endpoint.port() + "-")) {
                    return RemoteNames.connect(service, endpoint.resolve(), Files.readString(file.toPath()));
                }
            } catch (IOException e) {
                trouble = "cannot reach the nameserver at " + endpoint + ": " + e.getMessage();
            }
        }
        throw new IOException(trouble);
    }

    private static Path homeOf(Caller caller) throws UsageException {
        String home = caller.environment().getOrDefault("HOME", "");
        if (!home.startsWith("/")) {
            throw new UsageException("a nameserver's secret is kept in $HOME, which is not set to a folder");
        }
        return Path.of(ByteStrings.text(home));
    }
}
