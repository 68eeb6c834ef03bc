package dev.wireup.node.ranks;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.Streams;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Poller;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** A thread that gives each of several ranks on this machine all of stdin, through a pipe of its own. */
final class InputCopies {
    private final Poller poller = new Poller();
    /** By pipe: what is left of the piece that is being written there. */
    private final Map<Integer, ByteBuffer> pipes = new HashMap<>();

    private final Map<Integer, Integer> rankByPipe = new HashMap<>();
    private final Machine machine;

    private int stdin = -1;
    private boolean warned;
    private volatile boolean stopped;

    private InputCopies(Machine machine) throws SystemError {
        this.machine = machine;
    }

    /** A single reader gets stdin itself. */
    static void startIfShared(Machine machine, RangeSet ranks, JobControl control) throws SystemError {
        RangeSet readers = ranks.within(machine.launch().stdinRanks());
        if (readers.size() < 2) {
            return;
        }
        Streams streams = machine.caller().streams();
        var copies = new InputCopies(machine);
        machine.context().cleanup().atEnd(streams::closeCopies);
        machine.context().cleanup().atEnd(copies::stop);
        try {
            copies.open(streams, readers);
        } catch (SystemError e) {
            copies.close();
            throw e;
        }
        Workers.start(() -> copies.run(error -> control.mailbox()
                .post(() -> control.termination()
                        .fail(
                                Termination.FAILURE,
                                "cannot read stdin on " + machine.name() + ": " + error.getMessage()))));
    }

    private void open(Streams streams, RangeSet readers) throws SystemError {
        stdin = Descriptors.copy(streams.stdin());
        for (int rank = readers.lowest(); rank >= 0; rank = readers.after(rank)) {
            Descriptors.Ends pipe = Descriptors.pipe();
            streams.addCopy(rank, pipe.reading());
            pipes.put(pipe.writing(), ByteBuffer.allocate(0));
            rankByPipe.put(pipe.writing(), rank);
            Descriptors.setNonBlocking(pipe.writing());
            poller.addForRoom(pipe.writing());
        }
    }

    private void run(Consumer<SystemError> onError) {
        ByteBuffer buffer = DirectBuffers.take();
        try {
            var input = new SharedInput(pipes.keySet());
            while (!stopped && !pipes.isEmpty()) {
                pass(input, buffer);
            }
            close();
        } catch (SystemError e) {
            // Before the ranks see an end that is none.
            onError.accept(e);
            close();
        } finally {
            DirectBuffers.give(buffer);
        }
    }

    /** Writes what the pipes take, and then waits for room in one, or for a piece that one has room for. */
    private void pass(SharedInput input, ByteBuffer buffer) throws SystemError {
        boolean wanted = false;
        for (int pipe : List.copyOf(pipes.keySet())) {
            wanted |= fill(pipe, input);
        }
        int laggard = wanted && !warned ? input.laggard() : -1;
        wanted = wanted && input.hasRoom();
        boolean readable = wanted && !poller.addIfWaitable(stdin);
        if (!readable && !pipes.isEmpty()) {
            List<Integer> ready = poller.await(laggard < 0 ? -1 : SharedInput.PATIENCE_MILLIS);
            readable = ready.contains(stdin);
            poller.remove(stdin);
            if (laggard >= 0 && ready.isEmpty() && !stopped) {
                warned = true;
                machine.warn()
                        .accept(SharedInput.warningAbout("rank " + rankByPipe.get(laggard) + " on " + machine.name()));
            }
        }
        byte[] piece = readable ? SharedInput.read(stdin, buffer) : null;
        if (piece != null) {
            input.add(piece);
        }
    }

    /** Returns whether the pipe has had all that there is so far, and waits for more. */
    private boolean fill(int pipe, SharedInput input) {
        ByteBuffer rest = requireNonNull(pipes.get(pipe));
        try {
            while (!Descriptors.awaitNoReader(pipe, Duration.ZERO)) {
                Descriptors.writeSome(pipe, rest);
                byte[] piece = rest.hasRemaining() ? null : input.take(pipe);
                if (piece == null) {
                    return !rest.hasRemaining();
                } else if (piece.length == 0) {
                    break;
                }
                rest = ByteBuffer.wrap(piece);
                pipes.put(pipe, rest);
            }
        } catch (SystemError e) {
            LoggerFactory.getLogger(InputCopies.class).debug("A rank reads no more: {}", e.getMessage());
        }
        input.drop(pipe);
        pipes.remove(pipe);
        poller.remove(pipe);
        Descriptors.close(pipe);
        return false;
    }

    private void stop() {
        stopped = true;
        poller.wake();
    }

    private void close() {
        poller.close();
        pipes.keySet().forEach(Descriptors::close);
        Descriptors.close(stdin);
    }
}
