package dev.wireup.stepd;

import static java.util.Objects.requireNonNull;

import dev.wireup.pmix.node.Namespace;
import dev.wireup.pmix.node.PmixNode;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A step's PMIx on one node: its place with the node's server, and the folder that Open MPI's files go to. */
final class NodePmix {
    /** Each task's. */
    final CompletableFuture<List<Map<String, String>>> variables;

    private final MemberService service;
    private final Map<MemberService, PmixNode> servers;
    private final String name;
    private final Path folder;

    /** A plugin's. Steps on one member of a tree share a server. */
    record Servers(Map<MemberService, PmixNode> byMember, Embedding embedding) {}

    NodePmix(MemberService service, Servers all, String host, Function<String, Namespace> namespace, String name)
            throws IOException {
        this.service = service;
        servers = all.byMember();
        this.name = name;
        PmixSettings pmixSettings = all.embedding().pmixSettings();
        folder = Leftovers.makeFolder(Path.of(pmixSettings.sharedMemory()), name);
        try {
            variables = service.loop().call(() -> {
                if (!servers.containsKey(service)) {
                    servers.put(service, new PmixNode(service, host, pmixSettings, folder.toString()));
                }
                return requireNonNull(servers.get(service)).add(namespace.apply(folder.toString()));
            });
        } catch (IOException e) {
            Leftovers.removeFolder(folder);
            throw e;
        }
    }

    /** The variables that ranks get where the user has not set them. */
    Map<String, String> defaults(int localSize) {
        var defaults = new HashMap<>(OpenMpiVariables.ofNode(name, localSize, folder.toString()));
        // MPICH 5 aborts if it must choose between two protocols.
        defaults.put("MPIR_CVAR_PMI_VERSION", "1");
        return defaults;
    }

    void close() {
        variables.cancel(false);
        try {
            service.loop().call(() -> servers.computeIfPresent(service, (key, own) -> own.remove(name) ? null : own));
        } catch (IOException stopped) {
            PmixNode server = servers.remove(service);
            if (server != null) {
                server.remove(name);
            }
        }
        Leftovers.removeFolder(folder);
    }
}
