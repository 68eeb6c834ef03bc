package dev.wireup.tree.root;

import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.List;

/**
 * What is settled before a tree's first member comes.
 *
 * @param timeout how long a link may be silent
 * @param names the only members, in the order of their numbers; with none, any node may come and takes the next number
 */
public record TreeSettings(Shape shape, Duration timeout, List<String> names) {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    public static final Duration MIN_TIMEOUT = Duration.ofSeconds(1);
}
