package dev.wireup.agent.step;

/**
 * What a node knows of a step before it has joined.
 *
 * @param id what the step's frames carry
 * @param name its kvsname, which never repeats on a host
 */
public record StepIdentity(int id, String name, int size) {}
