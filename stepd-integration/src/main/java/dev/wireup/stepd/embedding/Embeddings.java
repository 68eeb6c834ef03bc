package dev.wireup.stepd.embedding;

import dev.wireup.agent.Ticket;
import dev.wireup.agent.root.NameService;
import dev.wireup.agent.step.StepAlreadyFailed;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.names.RemoteNames;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.MemberService;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Embeddings whose steps use a tree that outlives them, or have settings of their own. */
public final class Embeddings {
    private Embeddings() {}

    /** Asked as a node joins a step, on the thread that joins it. */
    public interface PmixSource {
        /** Only if the step is offered PMIx. */
        PmixSettings settings() throws IOException;

        default StepFacts facts(int size) {
            return StepFacts.NONE;
        }
    }

    /** For a job's root, which has no node. Without a nameserver, names stay in the job. */
    public static Embedding at(RootService service, @Nullable RemoteNames nameserver, StepMonitoring monitoring) {
        return new Embedding(Embedding::systemPmix, monitoring) {
            @Override
            public Lease<RootService> root(InetAddress address, TreeSettings settings) {
                return new Lease<>(service, () -> {});
            }

            @Override
            public NameService names() {
                return nameserver == null ? super.names() : nameserver;
            }
        };
    }

    public static Embedding at(MemberService service, PmixSource pmix, StepMonitoring monitoring) {
        return new Embedding(pmix, monitoring) {
            @Override
            public Lease<MemberService> member(
                    String name, InetSocketAddress address, String secret, @Nullable RootService localRoot) {
                return new Lease<>(service, () -> {});
            }
        };
    }

    /** For a node that has no tree yet, and joins the one in its ticket. */
    public static Embedding with(PmixSource pmix, StepMonitoring monitoring) {
        return new Embedding(pmix, monitoring);
    }

    /** The root that a ticket names, for an embedder that has made the ticket and the listener itself. */
    public static RootService rootOf(String ticket, TreeSettings settings) throws IOException {
        Ticket parsed = Ticket.parse(ticket);
        return RootService.announced(
                parsed.root().getPort(), parsed.secret(), parsed.step().name(), settings);
    }

    /** Starts to join the tree in a ticket, whose root is on that machine. */
    public static Embedding.Lease<MemberService> memberOf(String ticket, String name, InetAddress root)
            throws IOException {
        Ticket parsed = Ticket.parse(ticket);
        var address = new InetSocketAddress(root, parsed.root().getPort());
        return new Embedding().member(name, address, parsed.secret(), null);
    }

    /** Whether a hook threw only because the step had failed before, which its root has told already. */
    public static boolean cameTooLate(IOException error) {
        return Stream.<Throwable>iterate(error, Objects::nonNull, Throwable::getCause)
                .anyMatch(StepAlreadyFailed.class::isInstance);
    }
}
