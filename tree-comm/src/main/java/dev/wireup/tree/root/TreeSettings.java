package dev.wireup.tree.root;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.List;

/**
 * What is settled before a tree's first member comes.
 *
 * @param timeout how long a link may be silent
 * @param names the only members, in the order of their numbers; with none, any node may come and takes the next number
 * @param punctual how many come at the start; one that may come later is the root's own child, as its parent may never
 *     come
 * @param ports where the root and every member may listen
 */
public record TreeSettings(
        Shape shape, Duration timeout, List<String> names, int punctual, PortRange ports, Encryption encryption) {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    public static final Duration MIN_TIMEOUT = Duration.ofSeconds(1);

    public TreeSettings(Shape shape, Duration timeout, List<String> names) {
        this(shape, timeout, names, RangeSet.LIMIT);
    }

    public TreeSettings(Shape shape, Duration timeout, List<String> names, int punctual) {
        this(shape, timeout, names, punctual, PortRange.ANY, Encryption.AUTO);
    }

    public TreeSettings withPorts(PortRange range) {
        return new TreeSettings(shape, timeout, names, punctual, range, encryption);
    }

    public TreeSettings withEncryption(Encryption rule) {
        return new TreeSettings(shape, timeout, names, punctual, ports, rule);
    }
}
