package dev.wireup.stepd.tree;

import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.MemberSite;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each step gets a tree of its own, which ends with it. This is what a host of the public hooks has. */
public class OwnTrees implements Trees {
    private static final Duration DIAL_PATIENCE = Duration.ofSeconds(20);

    @Override
    public Lease<RootSite> root(InetAddress address, TreeSettings settings) throws IOException {
        RootSite site = RootSite.start(address, settings);
        return new Lease<>(site, site::stop);
    }

    @Override
    public Lease<MemberSite> member(String name, InetSocketAddress address, String secret, @Nullable RootSite localRoot)
            throws IOException {
        MemberSite site = localRoot == null ? MemberSite.remote(List.of(address), secret) : localRoot.localMember();
        site.join(name, DIAL_PATIENCE);
        return new Lease<>(site, site::stop);
    }
}
