package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The other end of {@link KeptRoots}. A member that leaves in order keeps its thread and its link to the root, for the
 * next tree with the same secret. They go when the root closes the link. Any thread may call it.
 */
public final class KeptMembers {
    private final Map<String, Kept> idle = new ConcurrentHashMap<>();

    /** As {@link MemberService#remote}. */
    public MemberService member(List<InetSocketAddress> root, String secret) throws IOException {
        Kept kept = idle.remove(secret);
        kept = kept == null || kept.loop.hasStopped() ? new Kept(root, secret) : kept;
        EventLoop lent = kept.loop.lend();
        return new MemberService(lent, new TreeMember(kept, lent), kept.network, kept);
    }

    /** A thread, and the network of the members that take {@linkplain Turn turns} on it. That thread only. */
    final class Kept implements Network {
        private final EventLoop loop;
        private final TcpNetwork network;
        private final String secret;
        private @Nullable KeptLink toRoot;
        private Timers.Timer expiry = () -> {};
        private boolean leavingInOrder;
        private boolean spoiled;

        private Kept(List<InetSocketAddress> root, String secret) throws IOException {
            this.secret = secret;
            loop = EventLoop.start(MemberService.THREAD);
            loop.onCrash(error -> spoiled = true);
            network = new TcpNetwork(loop, root, secret.getBytes(UTF_8));
        }

        void leave(TreeMember member) {
            // It is offered first, since the root may begin the next tree as soon as it hears of this.
            leavingInOrder = !spoiled && toRoot != null && idle.putIfAbsent(secret, this) == null;
            member.leave();
            if (leavingInOrder) {
                // In case the root's machine has gone without a word.
                expiry = loop.schedule(KeptRoot.IDLE_TIME.plus(KeptRoot.IDLE_TIME), this::stopIfIdle);
            } else {
                loop.stop();
            }
            leavingInOrder = false;
        }

        @Override
        public void dialRoot(Duration patience, Outcome outcome) {
            expiry.cancel();
            loop.post(() -> {
                if (toRoot != null && toRoot.turn == null) {
                    toRoot.begin(outcome);
                } else {
                    network.dialRoot(patience, new FirstTurn(outcome));
                }
            });
        }

        @Override
        public void dial(byte[] contact, Duration patience, Outcome outcome) {
            network.dial(contact, patience, outcome);
        }

        @Override
        public void keepTo(PortRange ports) {
            network.keepTo(ports);
        }

        @Override
        public byte[] listen(Function<Link, Link.Receiver> adopter) {
            spoiled = true;
            return network.listen(adopter);
        }

        private void stopIfIdle() {
            if (idle.remove(secret, this)) {
                loop.stop();
            }
        }

        private final class FirstTurn implements Outcome {
            private final Outcome outcome;

            FirstTurn(Outcome outcome) {
                this.outcome = outcome;
            }

            @Override
            public Link.Receiver onConnected(Link link) {
                var connected = new KeptLink(link);
                toRoot = connected;
                connected.begin(outcome);
                return connected;
            }

            @Override
            public void onFailed(String reason) {
                outcome.onFailed(reason);
            }

            @Override
            public void onWrongSecret(String reason) {
                outcome.onWrongSecret(reason);
            }
        }

        /** Hears a real link, and gives each member a link of its own. */
        private final class KeptLink implements Link.Receiver {
            private final Link link;
            private @Nullable OneTurn turn;
            private boolean skipsToAnswer;

            KeptLink(Link link) {
                this.link = link;
            }

            void begin(Outcome outcome) {
                var next = new OneTurn();
                turn = next;
                next.receiver = outcome.onConnected(next);
            }

            @Override
            public void onFrame(Frame frame) {
                if (turn == null) {
                    return;
                }
                // What comes before the root's answer was meant for the last member.
                skipsToAnswer &= !(frame instanceof Frame.Welcome || frame instanceof Frame.Refusal);
                if (!skipsToAnswer) {
                    turn.receiver.onFrame(frame);
                }
            }

            @Override
            public void onProgress() {
                if (turn != null) {
                    turn.receiver.onProgress();
                }
            }

            @Override
            public void onTampered(String reason) {
                forget().onTampered(reason);
            }

            @Override
            public void onClosed(String reason) {
                forget().onClosed(reason);
            }

            /** Returns who had the link. */
            private Link.Receiver forget() {
                Link.Receiver last = turn == null ? Link.Receiver.DEAF : turn.receiver;
                turn = null;
                toRoot = toRoot == this ? null : toRoot;
                stopIfIdle();
                return last;
            }

            private final class OneTurn implements Link {
                private Link.Receiver receiver = Link.Receiver.DEAF;

                @Override
                public void send(Frame frame) {
                    if (turn == this) {
                        link.send(frame);
                    }
                }

                @Override
                public void close() {
                    if (turn == this && leavingInOrder) {
                        turn = null;
                        skipsToAnswer = true;
                        link.send(Turn.END);
                    } else if (turn == this) {
                        forget();
                        link.close();
                    }
                }
            }
        }
    }
}
