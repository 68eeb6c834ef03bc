package dev.wireup.stepd;

import static java.util.Objects.requireNonNull;

import dev.wireup.pmix.node.Hosting;
import dev.wireup.pmix.node.Namespace;
import dev.wireup.pmix.node.PmixNode;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.stepd.tree.Trees;
import dev.wireup.tree.site.MemberSite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A step's PMIx on one node: its place with the node's server, and the folder that Open MPI's files go to. */
final class NodePmix {
    private final MemberSite site;
    private final Map<MemberSite, PmixNode> servers;
    private final String name;
    private final Path folder;
    private final CompletableFuture<List<Map<String, String>>> variables;

    /** A plugin's. Steps on one member of a tree share a server. */
    record Servers(Map<MemberSite, PmixNode> bySite, Trees trees) {}

    NodePmix(MemberSite site, Servers all, String host, Function<String, Namespace> namespace, String name)
            throws IOException {
        this.site = site;
        servers = all.bySite();
        this.name = name;
        Hosting hosting = all.trees().hosting();
        folder = Leftovers.makeFolder(Path.of(hosting.sharedMemory()), name);
        try {
            variables = site.loop().call(() -> {
                if (!servers.containsKey(site)) {
                    servers.put(site, new PmixNode(site, host, hosting, folder.toString()));
                }
                return requireNonNull(servers.get(site)).add(namespace.apply(folder.toString()));
            });
        } catch (IOException e) {
            Leftovers.removeFolder(folder);
            throw e;
        }
    }

    CompletableFuture<List<Map<String, String>>> variables() {
        return variables;
    }

    /** The variables that ranks get where the user has not set them. */
    Map<String, String> defaults(int localSize) {
        var defaults = new HashMap<>(OpenMpiVariables.ofNode(localSize, folder.toString()));
        // MPICH 5 aborts if it must choose between two protocols.
        defaults.put("MPIR_CVAR_PMI_VERSION", "1");
        return defaults;
    }

    void close() {
        variables.cancel(false);
        try {
            site.loop()
                    .call(() ->
                            servers.computeIfPresent(site, (unused, server) -> server.remove(name) ? null : server));
        } catch (IOException stopped) {
            PmixNode server = servers.remove(site);
            if (server != null) {
                server.remove(name);
            }
        }
        Leftovers.removeFolder(folder);
    }
}
