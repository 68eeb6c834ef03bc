package dev.wireup.tree.link;

import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Names a connection that seems to stay on this machine. A loopback address alone proves nothing, since a tunnel may
 * lead on from there. But two ends that give the same name are in one kernel and one network namespace, and see the
 * same addresses and ports, so they hold the two ends of one connection.
 */
final class Locality {
    private static final String NETWORK = networkOfThisProcess();

    private Locality() {}

    /** Empty if the connection may leave the machine. */
    static String of(InetSocketAddress dialler, InetSocketAddress listener) {
        boolean seemsLocal = dialler.getAddress().equals(listener.getAddress())
                || (dialler.getAddress().isLoopbackAddress()
                        && listener.getAddress().isLoopbackAddress());
        return seemsLocal && !NETWORK.isEmpty()
                ? String.join(" ", NETWORK, Addresses.describe(dialler), Addresses.describe(listener))
                : "";
    }

    private static String networkOfThisProcess() {
        try (var bootId = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
            String kernel = new String(bootId.readNBytes(36), StandardCharsets.US_ASCII);
            return kernel.isBlank() ? "" : kernel + " " + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
        } catch (IOException e) {
            return "";
        }
    }
}
