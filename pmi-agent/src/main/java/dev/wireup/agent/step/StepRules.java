package dev.wireup.agent.step;

import java.time.Duration;

/**
 * What the embedder chooses for a whole step.
 *
 * @param fenceTimeout zero for none
 * @param directModex whether values stay on their node until they are asked for
 * @param independentExits whether a rank outside MPI may fail by itself, as long as no other waits for it
 */
public record StepRules(
        Duration joinTimeout, Duration fenceTimeout, boolean directModex, boolean independentExits, OnLoss onLoss) {
    public StepRules(Duration joinTimeout, Duration fenceTimeout, boolean directModex) {
        this(joinTimeout, fenceTimeout, directModex, false, OnLoss.FAIL);
    }
}
