package dev.wireup.stepd;

import dev.wireup.agent.step.RankSet;
import java.net.InetAddress;
import java.time.Duration;

/** What the root must know of a step. Where the ranks are, it learns from the nodes as they join. Immutable. */
public final class StepSpec {
    private final int size;
    private final InetAddress address;
    private final Duration joinTimeout;

    private StepSpec(int size, InetAddress address, Duration joinTimeout) {
        this.size = size;
        this.address = address;
        this.joinTimeout = joinTimeout;
    }

    /** A step of ranks 0 to {@code size - 1}, whose nodes join over loopback within a minute. */
    public static StepSpec ofSize(int size) {
        if (size < 1 || size > RankSet.MAX_RANKS) {
            throw new IllegalArgumentException("a step has 1 to " + RankSet.MAX_RANKS + " ranks, not " + size);
        }
        return new StepSpec(size, InetAddress.getLoopbackAddress(), Duration.ofMinutes(1));
    }

    /** The address of this machine that the nodes connect to. */
    public StepSpec listeningOn(InetAddress local) {
        if (local.isAnyLocalAddress()) {
            throw new IllegalArgumentException("nodes cannot connect to " + local.getHostAddress());
        }
        return new StepSpec(size, local, joinTimeout);
    }

    /** The step fails if some rank has no node after this long. */
    public StepSpec withJoinTimeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero() || timeout.toDays() > 365) {
            throw new IllegalArgumentException("a join timeout is above zero and at most a year, not " + timeout);
        }
        return new StepSpec(size, address, timeout);
    }

    int size() {
        return size;
    }

    InetAddress address() {
        return address;
    }

    Duration joinTimeout() {
        return joinTimeout;
    }
}
