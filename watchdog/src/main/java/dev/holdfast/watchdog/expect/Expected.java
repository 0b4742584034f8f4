package dev.holdfast.watchdog.expect;

/**
 * How many devices a resource should have.
 *
 * @param source where the number comes from, in words
 * @param adapters the most adapters that a shared pool has had
 */
public record Expected(int count, String source, int adapters) {}
