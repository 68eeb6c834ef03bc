package dev.wireup.stepd.tree;

import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.MemberSite;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Where a plugin gets the tree for a step. Each method may be called from any thread. */
public interface Trees {
    /** Gives the step's root its place. */
    Lease<RootSite> root(InetAddress address, TreeSettings settings) throws IOException;

    /** Gives a node its place. {@code localRoot} is the step's root, if the same plugin started that. */
    Lease<MemberSite> member(String name, InetSocketAddress address, String secret, @Nullable RootSite localRoot)
            throws IOException;

    /** A site, and what to do with it when the step is over, which must be harmless twice. */
    record Lease<T>(T site, Runnable release) {}
}
