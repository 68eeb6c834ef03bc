package dev.wireup.stepd.tree;

import dev.wireup.agent.root.NameService;
import dev.wireup.agent.root.NameTable;
import dev.wireup.pmix.node.Hosting;
import dev.wireup.stepd.watch.Watchers;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.MemberSite;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a plugin gets the tree for a step. By default each step has its own, which ends with it. Any thread. */
public class Trees {
    static final Duration DIAL_PATIENCE = Duration.ofSeconds(20);

    /** A site, and what to do with it when the step is over, which must be harmless twice. */
    public record Lease<T>(T site, Runnable release) {}

    public Lease<RootSite> root(InetAddress address, TreeSettings settings) throws IOException {
        RootSite site = RootSite.start(address, settings);
        return new Lease<>(site, site::stop);
    }

    /** {@code localRoot} is the step's root, if the same plugin started that. */
    public Lease<MemberSite> member(String name, InetSocketAddress address, String secret, @Nullable RootSite localRoot)
            throws IOException {
        MemberSite site = localRoot == null ? MemberSite.remote(List.of(address), secret) : localRoot.localMember();
        site.join(name, DIAL_PATIENCE);
        return new Lease<>(site, site::stop);
    }

    public Optional<Watchers> watchers() {
        return Optional.empty();
    }

    public Hosting hosting() throws IOException {
        return Hosting.byDefault();
    }

    /** For a step that no other has spawned. */
    public NameService names() {
        return new NameTable();
    }
}
