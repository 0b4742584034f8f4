package dev.holdfast.plugin.model;

/**
 * How many devices a pool's config selects among the hardware that is there, usable or not.
 *
 * @param pending those that wait for another pool to release them, or for their driver to settle
 */
public record Selected(int count, int pending) {}
