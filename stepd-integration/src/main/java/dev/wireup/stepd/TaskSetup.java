package dev.wireup.stepd;

import dev.wireup.protocol.Request;
import dev.wireup.stepd.files.Leftovers;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;
import org.newsclub.net.unix.FileDescriptorCast;
import org.slf4j.LoggerFactory;

/**
 * What one task needs: variables, and a connection to the agent. The embedder passes the connection to the task as a
 * blocking descriptor, and sets {@code PMI_FD} to the number that it has there. Any thread may call it.
 */
public final class TaskSetup {
    private final int rank;
    private final Map<String, String> variables;
    private final SocketAddress listener;
    private @Nullable AFUNIXSocket socket;
    private Map<String, String> defaults = Map.of();
    private boolean closed;

    TaskSetup(int rank, Map<String, String> variables, SocketAddress listener) {
        this.rank = rank;
        this.variables = variables;
        this.listener = listener;
    }

    /** Before the embedder gets this object. */
    void add(Map<String, String> more) {
        variables.putAll(more);
    }

    /** The same, for variables over which the user's own win. */
    void setDefaults(Map<String, String> unlessSet) {
        defaults = unlessSet;
    }

    /** The task's rank in the whole step. */
    public int rank() {
        return rank;
    }

    /** The variables that the task must have, {@code PMI_FD} aside. */
    public Map<String, String> variables() {
        return Collections.unmodifiableMap(variables);
    }

    /** Adds {@link #variables} to an inherited environment, and removes what an outer launcher left in it. */
    public void applyTo(Map<String, String> environment) {
        // An initialised Open MPI process leaves its place in a job in these, which its children would take as theirs.
        boolean nested = environment.containsKey("OMPI_MCA_ess") || environment.containsKey("PMIX_NAMESPACE");
        if (environment
                .getOrDefault("OMPI_MCA_btl_sm_backing_directory", "")
                .startsWith(Leftovers.FOLDER_PREFIX)) { // An outer step of ours worked this out for its own ranks.
            environment.remove("OMPI_MCA_mpi_oversubscribe");
        }
        for (var entries = environment.entrySet().iterator(); entries.hasNext(); ) {
            Map.Entry<String, String> entry = entries.next();
            if (isOuterLaunchers(entry.getKey(), nested) || entry.getValue().startsWith(Leftovers.FOLDER_PREFIX)) {
                entries.remove();
            }
        }
        defaults.forEach(environment::putIfAbsent);
        // Intel MPI crashes on this one, and prefers Slurm's layout to ours when it finds one.
        if (environment.getOrDefault("SLURM_MPI_TYPE", "").startsWith("pmix")) {
            environment.remove("SLURM_MPI_TYPE");
        }
        if (environment.containsKey("SLURM_TASKS_PER_NODE")) {
            environment.putIfAbsent("I_MPI_NODEMAP_ALGORITHM", "pmi_process_mapping");
        }
        environment.putAll(variables);
    }

    private static boolean isOuterLaunchers(String name, boolean nested) {
        return name.startsWith("PMI_")
                || (name.startsWith("PMIX_")
                        && !isWherePmixIsInstalled(name)
                        && (nested || !name.startsWith("PMIX_MCA_")))
                || name.startsWith("OMPI_COMM_WORLD_")
                || (nested
                        && ((name.startsWith("OMPI_MCA_ess") && !name.endsWith("_stream_buffering"))
                                || name.equals("OMPI_MCA_pmix")
                                || name.startsWith("OMPI_MCA_orte_")));
    }

    /** Modules set these, and a libpmix that has been moved needs them. */
    private static boolean isWherePmixIsInstalled(String name) {
        return name.endsWith("_PREFIX") || name.equals("PMIX_ROOT") || name.equals("PMIX_HOME");
    }

    /** What an embedder that connects to the agent's socket by itself writes first. No reply comes. */
    public byte[] preamble() {
        return new Request.Attach(rank).encode();
    }

    /**
     * Connects to the agent, the first time, and returns this process's descriptor for the task's end. It is blocking
     * and close-on-exec.
     *
     * @throws IllegalStateException after {@link #closeDescriptor}, or with {@link NodeSpec#withPmiPort}
     */
    public synchronized int descriptor() throws IOException {
        if (closed || !(listener instanceof UnixDomainSocketAddress unix)) {
            throw new IllegalStateException("rank " + rank + (closed ? "'s descriptor is closed" : " uses PMI_PORT"));
        }
        if (socket == null) {
            socket = AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(unix.getPath()));
            try {
                socket.getOutputStream().write(preamble());
            } catch (IOException e) {
                closeDescriptor();
                throw e;
            }
        }
        return FileDescriptorCast.using(socket.getFileDescriptor()).as(Integer.class);
    }

    /** Call this once the task has started: while our copy is open, the agent cannot see the task close its own. */
    public synchronized void closeDescriptor() {
        closed = true;
        if (socket == null) {
            return;
        }
        try (AFUNIXSocket ours = socket) {
            // junixsocket shuts a socket down as it closes it, for the task too. The JDK only closes.
            new FileInputStream(ours.getFileDescriptor()).close();
        } catch (IOException e) {
            LoggerFactory.getLogger(TaskSetup.class).warn("Cannot close the descriptor of rank {}", rank, e);
        }
        socket = null;
    }
}
