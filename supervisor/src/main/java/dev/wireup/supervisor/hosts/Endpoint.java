package dev.wireup.supervisor.hosts;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.Timers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** {@code HOST:PORT}, as the user wrote it. */
public record Endpoint(String host, int port) {
    private static final int RETRY_MILLIS = 250;

    public static Endpoint parse(String option, String text) throws UsageException {
        int colon = text.lastIndexOf(':');
        if (colon < 1) {
            throw UsageException.badValue(option, "HOST:PORT", text);
        }
        return new Endpoint(
                text.substring(0, colon).strip(),
                Values.count(option + "'s port", text.substring(colon + 1), 0, 65_535));
    }

    /** Where others have to know the port in advance. */
    public static Endpoint parseFixed(String option, String text) throws UsageException {
        Endpoint endpoint = parse(option, text);
        if (endpoint.port == 0) {
            throw UsageException.badValue(option, "a port other than 0", text);
        }
        return endpoint;
    }

    public List<InetSocketAddress> resolve() throws UnknownHostException {
        return Stream.of(InetAddress.getAllByName(host))
                .map(address -> new InetSocketAddress(address, port))
                .toList();
    }

    /** For a JVM that waits for a name to appear or to move. It works only if this is the JVM's first lookup. */
    public List<InetSocketAddress> resolveUncached() throws UnknownHostException {
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        return resolve();
    }

    /** Waits for the name, since Kubernetes gives a pod its name some time after starting it. */
    public InetSocketAddress resolveToListen(Duration timeout) throws IOException, InterruptedException {
        for (long deadline = System.nanoTime() + timeout.toNanos(); ; Thread.sleep(RETRY_MILLIS)) {
            try {
                return resolveUncached().get(0);
            } catch (UnknownHostException e) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException(
                            "cannot listen on " + this + ": the name did not resolve within "
                                    + Timers.describe(timeout),
                            e);
                }
            }
        }
    }

    @Override
    public String toString() {
        return ByteStrings.readable(host) + ":" + port;
    }
}
