package dev.wireup.agent.step;

/** A rank has gone past a limit, which fails its step. The message continues "rank N on HOST ...". */
public final class LimitExceeded extends Exception {
    public LimitExceeded(String message) {
        super(message);
    }
}
