/**
 * Exclusive and shared CPU pools, from the config of CPU-Pooler.
 *
 * <p>May use {@code family}, {@code host}, {@code model}, {@code syntax} and the common module.
 */
package dev.holdfast.plugin.family.cpu;
