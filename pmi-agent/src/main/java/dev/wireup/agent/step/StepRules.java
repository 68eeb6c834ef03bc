package dev.wireup.agent.step;

import java.time.Duration;

/**
 * What the host chooses for a whole step.
 *
 * @param fenceTimeout zero for none
 * @param directModex whether values stay on their node until they are asked for
 */
public record StepRules(Duration joinTimeout, Duration fenceTimeout, boolean directModex) {}
