package dev.wireup.stepd.embedding;

import dev.wireup.agent.root.NameService;
import dev.wireup.agent.root.NameTable;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.MemberService;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a plugin gets the tree for a step. By default each step has its own, which ends with it. Any thread. */
public class Embedding {
    private static final Duration DIAL_PATIENCE = Duration.ofSeconds(20);

    private final Embeddings.PmixSource pmix;
    private final @Nullable StepMonitoring monitoring;

    /** A root or a member, and what to do with it when the step is over, which must be harmless twice. */
    public record Lease<T>(T service, Runnable release) {}

    public Embedding() {
        this(Embedding::systemPmix, null);
    }

    Embedding(Embeddings.PmixSource pmix, @Nullable StepMonitoring monitoring) {
        this.pmix = pmix;
        this.monitoring = monitoring;
    }

    public Lease<RootService> root(InetAddress address, TreeSettings settings) throws IOException {
        RootService service = RootService.start(address, settings);
        return new Lease<>(service, service::stop);
    }

    /** {@code localRoot} is the step's root, if the same plugin started that. */
    public Lease<MemberService> member(
            String name, InetSocketAddress address, String secret, @Nullable RootService localRoot) throws IOException {
        MemberService service =
                localRoot == null ? MemberService.remote(List.of(address), secret) : localRoot.localMember();
        service.join(name, DIAL_PATIENCE);
        return new Lease<>(service, service::stop);
    }

    public Optional<StepMonitoring> monitoring() {
        return Optional.ofNullable(monitoring);
    }

    public PmixSettings pmixSettings() throws IOException {
        return pmix.settings();
    }

    /** Of the step that a node is just joining, which has so many ranks. */
    public StepFacts facts(int size) {
        return pmix.facts(size);
    }

    static PmixSettings systemPmix() {
        return PmixSettings.of("", PmixLibraries.of(ProgramFile.NONE, System.getenv()));
    }

    /** For a step that no other has spawned. */
    public NameService names() {
        return new NameTable();
    }
}
