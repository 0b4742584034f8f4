/**
 * Runs discovery at each scan, and keeps what must be known between scans: which pool had each
 * device, which devices have vanished, and what has yet to settle.
 *
 * <p>May use {@code config}, {@code family}, {@code host}, {@code model}, {@code ownership} and the
 * common module.
 */
package dev.holdfast.plugin.inventory;
